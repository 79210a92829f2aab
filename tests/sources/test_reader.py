from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest

from retally.pipeline import spec
from retally.sources.reader import read, read_rows

COLUMNS = {"id": "int", "city": "string"}


def test_no_files_make_empty_tables(bench):
    assert bench.read({}, COLUMNS, log="dms") == []
    assert bench.rows() == bench.bad() == []


def test_rejected_rows_move_with_their_line_and_text(bench):
    files = {"a.csv": "Title\nid,city\nx,bad\n1,a\n\n1,b\n", "b.jsonl": '\n{"id":1,"city":"b"}\n'}
    outcomes = bench.read(files, COLUMNS)
    bench.incoming.reject("SELECT _file, _row, 'clash' AS reason FROM incoming WHERE city = 'b'")
    assert bench.rows() == [(1, "a")]
    assert bench.bad("line, text") == [(3, "x,bad"), (6, "1,b"), (2, '{"id":1,"city":"b"}')]
    assert [(outcome.rows, outcome.bad) for outcome in outcomes] == [(1, 2), (0, 1)]


def test_a_file_that_changes_or_goes_after_hashing_is_not_read(bench):
    names = ("a.csv", "b.csv", "c.csv", "d.json")
    files = bench.write(dict.fromkeys(names, "id,city\n1,a\n"))
    files[0].local.write_text("id,city\n2,other\n")
    files[1].local.unlink()
    files[3].local.unlink()
    outcomes = read(bench.db, files, spec.FileSource(files=""), bench.shape(COLUMNS)).files
    assert [(o.changed, o.rows) for o in outcomes] == [(True, 0), (True, 0), (False, 1), (True, 0)]
    assert bench.rows("_file") == [(2,)]


def test_odd_names_stay_names(bench):
    names = ["*.csv", "[a].csv", "a.csv", "b\\c.csv", "id=9.csv", "it's.csv"]
    files = {name: f'id,"it\'s"\n{number},"\n"\n' for number, name in enumerate(names)}
    bench.read(files, {"id": "int", 'a "b"': {"type": "string", "source": "it's"}})
    assert bench.rows("id") == [(number,) for number in range(len(names))]


def test_rows_keep_their_order_across_threads(bench):
    text = "id,city\n" + "".join(f"{number},{'x' * 60}\n" for number in range(1, 300_001))
    bench.read({"a.csv": text, "b.csv": text}, COLUMNS)
    assert bench.rows("count(*), bool_and(id = _row)", "1") == [(600_000, True)]


def test_python_values_pass_the_same_checks(bench):
    columns = {
        "n": "bigint",
        "x": "decimal(30,20)",
        "ok": "boolean",
        "text": "string",
        "at": {"type": "timestamp", "format": "epoch_s"},
    }
    noon, third = datetime(2026, 1, 1, 12), Decimal("0." + "3" * 20)
    local = noon.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=2)))
    pages = [
        [(2**62, third, True, UUID(int=0), local), (1.0, 0.5, 0, "é\n".encode(), date(2026, 1, 1))],
        [],
        [(None,) * 5, (1, float("nan"), None, "", None), (Decimal("1.5"), 0, None, "", None)],
    ]
    incoming = read_rows(bench.db, ["N", "x", "ok", "text", "at"], pages, bench.shape(columns))
    assert bench.rows() == [
        (2**62, third, True, str(UUID(int=0)), noon),
        (1, Decimal("0.5"), False, "é\n", datetime(2026, 1, 1)),
        (None,) * 5,
    ]
    assert [line for line, _ in bench.bad()] == [4, 5]
    assert (incoming.files[0].rows, incoming.files[0].bad) == (3, 2)
    assert read_rows(bench.db, ["n"], [], bench.shape(columns)).files[0].problem is None


@pytest.mark.parametrize("log", [None, spec.DeclaredLog(sequence=("n", "part"))])
def test_columns_may_be_named_like_duckdbs_own(bench, tmp_path, log):
    names = ["n", "part", "rowid", "reason", "file_index", "json", "value", "line"]
    row = ", ".join(f"7 AS {name}" for name in names)
    files = {}
    for kind in ("csv", "json", "parquet"):
        bench.db.execute(f"COPY (SELECT {row} FROM range(2)) TO '{tmp_path}/made.{kind}'")
        files[f"a.{kind}"] = files[f"b.{kind}"] = (tmp_path / f"made.{kind}").read_bytes()
    outcomes = bench.read(files, dict.fromkeys(names, "int"), log=log)
    bench.incoming.reject("SELECT _file, _row, 'again' FROM incoming WHERE _row = 2")
    assert [(outcome.rows, outcome.bad) for outcome in outcomes] == [(1, 1)] * 6
    assert bench.rows(", ".join(names)) == [(7,) * len(names)] * 6
    assert bench.bad("reason") == [("again",)] * 6
