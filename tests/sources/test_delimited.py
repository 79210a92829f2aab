import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retally.sources import regularity, scans

COLUMNS = {"id": "int", "city": "string"}
CLEAN = "id,city\n1,Köln\n2,Oslo\n"
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": "id,city\r\n1,Köln\n2,Oslo\r\n",
    "no last line end": CLEAN.rstrip(),
    "bom": '\ufeff"id",city\n1,Köln\n2,Oslo\n',
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=^\n" + CLEAN.replace(",", "^"),
    "spaced": CLEAN.replace(",", ", "),
    "titles": 'Cities by id,\n"5 of them\n\n' + CLEAN,
    "blank rows": 'id,city\n\n1,Köln\n,\n  \n"",""\n2,Oslo\n\n',
    "separator rows": "id,city\n,\n1,Köln\n , \n2,Oslo\n",
    "other order": " CITY ,,Id\nKöln,,1\nOslo,x,2\n",
    "padded quotes": 'id,city\n 1 ,  "Köln" \n"2","Oslo"\n',
}


def test_files_as_people_save_them_read_alike(bench):
    files = {f"{name} {copy}.csv": text for name, text in SAVED.items() for copy in (1, 2)}
    outcomes = bench.read(files, COLUMNS, key=("id",))
    assert {
        name: (o.problem, o.rows, o.bad) for name, o in zip(sorted(files), outcomes, strict=True)
    } == dict.fromkeys(files, (None, 2, 0))
    assert bench.rows("id, city, _row") == [(1, "Köln", 1), (2, "Oslo", 2)] * len(files)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('id,city\n1,a\n2,"b\n3,c\n', "line 3: a quote is never closed"),
        ("id,city\n1,a\n2", "cut short: line 3"),
        ("id,city\n1,a\n2,Köln\n".encode("latin-1"), "line 3 is not utf-8 text: set `encoding`"),
        (CLEAN.encode("utf-16-le"), "`encoding`"),
        (gzip.compress(CLEAN.encode())[:-6], "cut short"),
        ("id,town\n1,a\n", "no column 'city'"),
        ("1,a\n2,b\n", "`fields`"),
        ("id,city,CITY\n1,a,b\n", "more than one column named 'city'"),
        ("id,city" + ",x" * scans.MAX_COLUMNS + "\n", "4096 columns"),
        ("id,city\n1," + "x" * (2 * scans.MAX_CSV_ROW) + "\n", "line 2: the row is longer"),
        ("", "empty"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_an_unreadable_file_has_a_problem_and_spares_the_others(bench, content, words):
    broken, clean = bench.read({"a.csv": content, "b.csv": CLEAN}, COLUMNS, key=("id",))
    assert words in broken.problem
    assert (broken.rows, broken.bad, clean.rows, clean.problem) == (0, 0, 2, None)
    assert bench.rows("DISTINCT _file", "1") == [(1,)]


def test_a_gzip_bomb_is_refused(bench, monkeypatch):
    monkeypatch.setattr(scans, "EXPANSION_FLOOR", 1 << 20)
    (outcome,) = bench.read({"a.csv.gz": gzip.compress(b"\n" * (8 << 20))}, COLUMNS)
    assert "unpacks to more than its limit" in outcome.problem


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("7,a,", "expected 2 fields, found 3"),
        ("7", "expected 2 fields, found 1"),
        ('7,"a"b', "there is text after a closing quote"),
        ('7,"a" "b"', "there is text after a closing quote"),
        ("\\N,\\N", "column id: it is empty, but every row needs it"),
        ('0x7,"a\nb"', "column id: '0x7' does not fit int"),
    ],
)
@pytest.mark.parametrize("before", ['1,"x\ny"\n,\n', '1,5" disk\n,\n,\n', "1,x\n,\n,\n"])
def test_a_bad_row_has_its_physical_line_and_text(bench, before, row, reason):
    text = f'id,city\n{before}{row}\n2,3" disk\n'
    for content in (text, text.replace('3"', "3")):
        outcomes = bench.read({"a.csv": content, "b.csv": content}, COLUMNS, key=("id",))
        assert [(outcome.rows, outcome.bad) for outcome in outcomes] == [(2, 1)] * 2
        assert bench.bad("line, reason, text") == [(5, reason, row)] * 2
        assert bench.rows("id, _row") == [(1, 1), (2, 3)] * 2


def test_empty_and_null_markers_differ_from_a_quoted_empty_string(bench):
    text = 'id,city,n\n1,,\n2,"",""\n3,\\N,\\N\n4,NA, NA\n5, NULL ,0\n'
    bench.read({"a.csv": text}, COLUMNS | {"n": "int"}, {"nulls": ("NA",)})
    assert bench.rows("city, n") == [(None, None), ("", None), *[(None, None)] * 2, (" NULL ", 0)]


def test_fields_name_a_file_without_a_header(bench):
    columns = {"id": "int", "n": "int", "city": {"type": "string", "optional": True}}
    files = {"a.log": "\ufeff1|2|x\n", "b.log": "3;4\n", "c.log": "id,n,city\n5,6,y\n7,8\n"}
    bench.read(files, columns, {"fields": ("id", "n", "city")})
    assert bench.rows() == [(1, 2, "x"), (3, 4, None), (5, 6, "y")]
    assert bench.bad() == [(3, "expected 3 fields, found 2")]


def test_any_delimiter_and_encoding_can_be_named(bench):
    content = 'id::city::spare\n1::Köln:West::x\n2::"a::b"::y\n'.encode("cp1252")
    (outcome,) = bench.read({"a.dat": content}, COLUMNS, {"delimiter": "::", "encoding": "cp1252"})
    assert bench.rows() == [(1, "Köln:West"), (2, "a::b")]
    assert outcome.ignored == ["spare"]


@settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    cities=st.lists(st.text('ab é,;"\n\r.x', min_size=1), max_size=8),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    delimiter=st.sampled_from(",;\t|"),
    chunk=st.sampled_from([3, 1 << 20]),
)
def test_what_the_csv_module_writes_comes_back(
    bench, monkeypatch, cities, quoting, delimiter, chunk
):
    monkeypatch.setattr(regularity, "CHUNK", chunk)
    text = io.StringIO()
    rows = list(enumerate(cities))
    csv.writer(text, quoting=quoting, delimiter=delimiter).writerows([("id", "city"), *rows])
    bench.read(dict.fromkeys(["a.csv", "b.csv"], text.getvalue()), COLUMNS)
    assert bench.rows() == rows * 2


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ("1.5,x", "'1.5' does not fit"),
        ("1,x,", "expected 2 fields"),
        ('1,"x" "y"', "closing quote"),
    ],
)
def test_a_large_file_that_only_begins_plainly_is_read_again(bench, monkeypatch, last, reason):
    monkeypatch.setattr("retally.sources.delimited._LARGE", 0)
    monkeypatch.setattr("retally.sources.regularity.CHUNK", 8)
    plain = "id,city\n" + "7,Oslo\n" * 5
    outcomes = bench.read({"a.csv": plain, "b.csv": f"{plain}{last}\n8,Rome\n"}, COLUMNS)

    assert [(outcome.rows, outcome.bad) for outcome in outcomes] == [(5, 0), (6, 1)]
    [(line, found)] = bench.bad()
    assert (line, reason in found) == (7, True)
    assert bench.rows("_file, _row")[-2:] == [(1, 5), (1, 7)]
