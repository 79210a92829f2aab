import json
from decimal import Decimal

import pytest

from retally.sources import scans

COLUMNS = {"id": "int", "city": "string"}
ROWS = [{"id": 1, "city": "Köln"}, {"id": 2, "city": None}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def test_files_as_people_save_them_read_alike(bench):
    saved = [
        *(LINES, LINES.rstrip(), "\ufeff" + LINES, LINES.encode("utf-16")),
        *(LINES.replace("\n", end) for end in ("\r", "\r\n", "\n \n")),
        *(json.dumps(ROWS), json.dumps(ROWS, indent=2)),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        '{"ID": 1.0, " City": "Köln"}\n{"id": "2"}\n',
    ]
    bench.read({f"{number}.json": text for number, text in enumerate(saved)}, COLUMNS)
    assert bench.rows("id, city, _row") == [(1, "Köln", 1), (2, None, 2)] * len(saved)


def test_paths_lead_into_objects_and_arrays_and_the_rest_is_ignored(bench):
    columns = {
        "depth": {"type": "int", "source": "place.point.1"},
        "name": {"type": "string", "source": "a.b/c"},
        "tags": "string",
    }
    row = {"Place": {"Point": [5, 6], "zone": 1}, "a.b/c": "x", "tags": ["t"]}
    (outcome,) = bench.read({"a.jsonl": f'{json.dumps(row)}\n{{"late": 1}}\n'}, columns)
    assert bench.rows() == [(6, "x", '["t"]'), (None, None, None)]
    assert sorted(outcome.ignored) == ["Place.zone", "late"]


def test_long_numbers_keep_every_digit(bench):
    text = '{"id": 9007199254740993.0, "sum": 12345678901234567890.0123456789}'
    for files, source in [
        ({"a.json": text}, {}),
        ({"a.json": f'{{"r": [{text}]}}'}, {"records": "r"}),
    ]:
        bench.read(files, {"id": "bigint", "sum": "decimal(38,10)"}, source)
        assert bench.rows() == [(9007199254740993, Decimal("12345678901234567890.0123456789"))]
        bench.read(files, {"id": "bigint"}, source)
        assert bench.rows() == [(9007199254740993,)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"id": 1.5}', "column id: '1.5' does not fit int"),
        ('{"id": true}', "column id: 'true' does not fit int"),
        ('{"id": [1]}', "column id: '[1]' does not fit int"),
        ('{"id":', "not valid JSON"),
        ('{"id": 1} {"id": 2}', "not valid JSON"),
        ("null", "not a JSON object"),
        ('{"id": 1, "x": ' + "[" * 99_999 + "]" * 99_999 + "}", "nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_has_its_line_and_text(bench, line, reason):
    (outcome,) = bench.read({"a.jsonl": f"{LINES}\n{line}\n{LINES}"}, COLUMNS)
    ((number, why, text),) = bench.bad("line, reason, text")
    assert (outcome.rows, number, text) == (4, 4, line)
    assert reason in why


def test_a_row_is_never_made_of_two_lines(bench):
    bench.read({"a.jsonl": f'{LINES}{{"id":\n3}}\n{LINES}'}, COLUMNS)
    assert [line for line, _ in bench.bad()] == [3, 4]


def test_a_row_of_a_document_has_the_line_where_it_starts(bench):
    document = {"count": 2, "Data": {"rows": [ROWS[0], {"id": "x"}]}}
    bench.read({"a.json": json.dumps(document, indent=1)}, COLUMNS, {"records": "data.rows"})
    assert bench.rows() == [(1, "Köln")]
    assert bench.bad() == [(9, "column id: 'x' does not fit int")]


@pytest.mark.parametrize(
    ("content", "source", "words"),
    [
        (LINES[:-5], {}, "cut short: line 2"),
        (json.dumps(ROWS)[:-1], {}, "cut short"),
        (LINES.encode("latin-1"), {}, "`encoding`"),
        ('{"id": 1}\n', {}, "no column 'city'"),
        ('{"id": 1, "ID": 2, "city": ""}\n', {}, "'id' more than once"),
        ('{"rows": 1}', {"records": "rows"}, "no array at `records: rows`"),
        ('{"rows": ' + "[" * 99_999, {"records": "rows"}, "nested deeper"),
        ('{"city": "' + "x" * (3 * scans.MAX_JSON_ROW) + '"}\n', {}, "line 1: the row is longer"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_has_a_problem(bench, content, source, words):
    (outcome,) = bench.read({"a.json": content}, COLUMNS, source)
    assert words in outcome.problem
    assert bench.rows() == bench.bad() == []
