"""`retally init` writes a pipeline that runs as it is."""

import os

import duckdb
import pytest
import yaml

from retally.cli import main


@pytest.fixture
def init(embedded, monkeypatch):
    """Writes a sample, drafts a pipeline for it, runs that, and gives its table's settings."""
    monkeypatch.chdir(embedded.folder)

    def run(name, content, *options):
        file = embedded.folder / name
        if content is not None:
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        os.utime(file, (0, 0))
        assert main(["init", name, "--name", "feed", *options]) == 0
        embedded.path = embedded.folder / "feed.yaml"
        embedded.run()
        return yaml.safe_load(embedded.path.read_text())["tables"]["feed"]

    return run


def test_events_get_types_a_key_and_a_rollup(init, embedded):
    table = init(
        "sales_2026-01.csv",
        "id,Sold At,order,zip,price,isGift\n"
        "1,2026-01-05 09:10:00,4,01234,2.50,yes\n2,2026-01-05 09:20:00,5,01234,1.25,no\n",
    )

    assert table["source"]["files"] == "sales_*.csv"
    assert (table["kind"], table["time"], table["key"]) == ("events", "sold_at", ["id", "sold_at"])
    assert table["columns"] == {
        "id": "bigint",
        "sold_at": {"type": "timestamp", "from": "Sold At"},
        "order": "bigint",
        "zip": "string",
        "price": "decimal(18,2)",
        "is_gift": {"type": "boolean", "from": "isGift"},
    }
    totals = "SELECT sum(row_count), sum(sum_order), sum(sum_price) FROM feed_hourly"
    assert embedded.rows(totals) == [(2, 9, 3.75)]
    assert 'pipeline_dag("feed.yaml")' in (embedded.folder / "feed.py").read_text()


def test_a_european_export_under_a_title(init, embedded):
    text = "Umsätze\r\n\r\nTag;Ort;Wert\r\n14.03.2026;Köln;1,5\r\n15.03.2026;Köln;NA\r\n"
    init("export.csv", text.encode("cp1252"))

    assert embedded.rows("SELECT day(tag), ort, wert FROM feed ORDER BY tag") == [
        (14, "Köln", 1.5),
        (15, "Köln", None),
    ]


def test_dates_that_read_two_ways_are_asked_about(init, embedded, capsys):
    embedded.write("days.csv", "day,n", "03/04/2026,1", "05/04/2026,2")
    assert main(["init", "days.csv"]) == 2
    assert "--dates dmy" in capsys.readouterr().err

    init("days.csv", None, "--dates", "dmy")
    assert embedded.rows("SELECT DISTINCT month(day) FROM feed") == [(4,)]


@pytest.mark.parametrize("between", ["", "\n"])
def test_the_rows_of_a_json_document_are_found(init, embedded, between):
    row = '{"id": "%s", "properties": {"time": 1767603600000, "mag": 1.5}}'
    table = init("quakes.json", f'{{"n": 2, "features": [{row % "a"},{between}{row % "b"}]}}')

    assert table["source"]["records"] == "features"
    assert embedded.rows("SELECT id, year(properties_time) FROM feed ORDER BY id") == [
        ("a", 2026),
        ("b", 2026),
    ]


def test_parquet_keeps_its_types(init, embedded):
    duckdb.sql("SELECT DATE '2026-01-05' AS day, 1.5::decimal(9,3) AS kg").to_parquet("a.parquet")
    assert init("a.parquet", None)["columns"] == {"day": "timestamp", "kg": "decimal(9,3)"}
    assert embedded.rows("SELECT sum_kg FROM feed_daily") == [(1.5,)]


def test_an_op_log_is_replayed(init, embedded):
    lines = ["row_id,op,op_timestamp,id,name", "2,U,2026-01-05,7,new", "1,I,2026-01-05,7,old"]
    assert init("users.csv", "\n".join(lines))["log"] == "oplog"
    assert embedded.rows("SELECT * FROM feed") == [(7, "new")]


def test_a_file_without_times_is_a_lookup(init):
    table = init("shops.tsv", "town\tcode\nA\tx\nA\ty\n")
    assert (table["kind"], table["key"]) == ("lookup", ["code"])


def test_headers_stay_text_in_the_pipeline(init, embedded):
    init("odd.csv", 'ts,"a: #b\'",no\n2026-01-05,x,y\n')
    assert embedded.rows("SELECT a_b, `no` FROM feed") == [("x", "y")]


def test_nothing_is_written_over_or_for_a_file_that_cannot_be_read(embedded, capsys):
    embedded.write("a.csv", "ts", "2026-01-05")
    embedded.write("a.py", "mine")
    embedded.write("empty.csv")
    into = ["--into", str(embedded.folder)]

    assert main(["init", str(embedded.folder / "a.csv"), *into]) == 2
    assert main(["init", str(embedded.folder / "empty.csv"), *into]) == 1
    assert "it is empty" in capsys.readouterr().err
    assert (embedded.folder / "a.py").read_text() == "mine\n"
    assert not list(embedded.folder.glob("*.yaml"))
