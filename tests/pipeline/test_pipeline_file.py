"""What a pipeline file may say, and how it is told of its mistakes."""

import pytest

from retally.errors import PipelineError
from retally.pipeline.load import load_pipeline
from tests.contract.tables import orders, rollup, sales, shops

SALES = """
tables:
  sales: &sales
    kind: events
    source: {files: "in/*.csv"}
    columns: {id: int, ts: timestamp}
    time: ts
"""


def _load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "My Feed.yaml"
    path.write_bytes(text.encode(encoding))
    return load_pipeline(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_names_the_pipeline_however_it_is_saved(tmp_path, encoding):
    pipeline = _load(tmp_path, SALES.replace("\n", "\r\n"), encoding)

    assert (pipeline.name, pipeline.database, pipeline.settings.schedule) == (
        "My Feed",
        "my_feed",
        "@hourly",
    )


def test_values_are_the_text_that_was_written(tmp_path):
    text = (
        SALES
        + """
  other:
    <<: *sales
    source: {files: 2025, nulls: [NULL, no, 007]}
    columns: {NO: int, On: timestamp}
    time: on
dag: {retries: 3, catchup: false}
schedule: null
"""
    )
    pipeline = _load(tmp_path, text)
    other = pipeline.table("other")

    assert (other.settings.source.files, other.settings.source.nulls) == (
        "2025",
        ("NULL", "no", "007"),
    )
    assert list(other.relations[0].columns) == ["no", "on"]
    assert (pipeline.settings.dag.retries, pipeline.settings.dag.catchup) == (3, False)
    assert pipeline.settings.schedule is None


def test_the_plan_follows_the_environment_and_the_files_that_it_was_made_from(
    tmp_path, monkeypatch
):
    text = SALES.replace("in/", "${FOLDER}/") + "  report: {kind: view, sql: report.sql}"
    for folder, column in [("a: #b", "id"), ("c", "id"), ("c", "ts")]:
        monkeypatch.setenv("FOLDER", folder)
        (tmp_path / "report.sql").write_text(f"SELECT {column} FROM sales")
        pipeline = _load(tmp_path, text)
        assert pipeline == load_pipeline(pipeline.path)
        assert pipeline.table("sales").settings.source.files == f"{folder}/*.csv"
        assert list(pipeline.catalog["report"]) == [column]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must be a mapping"),
        ("tables: [", "line 1: not valid YAML"),
        (SALES + "  sales: {}", "line 8: 'sales' is given twice"),
        (SALES + "shedule: x", "unknown key 'shedule'; the nearest is 'schedule'"),
        (SALES.replace("in/", "${NOT_SET}"), r"\$\{NOT_SET\} is not set"),
        (SALES.replace("id: int", "id: decimal(8,2)"), "needs quotes"),
        (SALES + "warehouse: hive", "needs `staging`"),
        ("tables: &all {a: *all}", "holds itself"),
    ],
)
def test_a_wrong_file_is_named_with_its_mistake(tmp_path, text, message):
    with pytest.raises(PipelineError, match=f"My Feed.yaml: .*{message}"):
        _load(tmp_path, text)


COLUMNS = sales()["columns"]
IN_PLACE = {"table": "raw.sales"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "rolup"}, "the nearest is 'rollup'"),
        (sales(source={"file": "x"}), "source: unknown key 'file'; the nearest is 'files'"),
        (sales(source={"files": "x", "timezone": "Mars/Olympus"}), "Mars/Olympus"),
        (sales(source={"files": "x", "on_change": "replace"}), "events without a key"),
        (
            sales(source=IN_PLACE | {"partition": {"column": "d", "format": "%d-%m-%Y"}}),
            "must sort",
        ),
        (sales(source=IN_PLACE, keep="9d"), "`retains`"),
        (sales(source={"sql": "db", "table": "t"}, key=[]), "needs a `key`"),
        (sales(columns=COLUMNS | {"qty": "integer"}), "qty: type: unknown type 'integer'"),
        (sales(columns=COLUMNS | {"Unit Count": "int"}), "cannot be a name"),
        (sales(columns=COLUMNS | {"ID": "int"}), "'id' is given twice"),
        (sales(columns={"x": {"type": "int", "expr": "id"}} | COLUMNS), "x: unknown column 'id'"),
        (sales(time="id"), "'id' is a int; declare it as a timestamp"),
        (sales(key=["ID", "idd"]), "key: unknown column 'idd'"),
        (sales(hive={"clustered_by": ["id"], "buckets": "many"}), "hive: buckets: Expected `int`"),
        (orders(columns={"id": "int", "op": "string"}), "'op' is a column of it_log"),
        (orders(log={"sequence": ["version"]}), "unknown column 'version'"),
        (rollup("it"), "depend on each other"),
        (rollup("shops"), "cannot be rolled up"),
        (rollup("orders", every="1d"), "name a column with `time`"),
        (rollup(every="1 fortnight"), "not a span"),
        (rollup(timezone="Asia/Tokyo"), "need `every`"),
        (rollup(by=["n"]), "unknown column 'n'"),
        (rollup(by=["shop"], measures={"shop": "count(*)"}), "already the name of a group"),
        (rollup(where="qty"), "must be a condition"),
        (rollup(join=["sales"]), "not a lookup or a changes table"),
        (rollup(join=["orders"]), "two tables have a column 'qty'"),
        (
            rollup(join=[{"table": "shops", "using": ["id"]}]),
            "shops.shop is a string, but id a int",
        ),
        (
            rollup("hourly", every="1d", timezone="Asia/Kathmandu", measures={"n": "sum(n)"}),
            "do not nest",
        ),
        (rollup("peaks", measures={"x": "sum(top)"}), "'top' is an average"),
        (rollup(close_after="1d"), "needs `every`"),
        (
            rollup(publish=[{"sql": "db", "table": "t", "of": "adjustments"}]),
            "only a rollup with `close_after`",
        ),
        (rollup(publish=[{"sql": "db", "table": "t"}] * 2), "two copies go to t"),
        ({"kind": "view", "sql": "SELECT qyt FROM sales"}, "the nearest is 'qty'"),
        ({"kind": "view", "sql": "DROP TABLE sales"}, "SELECT"),
        ({"kind": "view", "sql": "missing.sql"}, "cannot read missing.sql"),
    ],
)
def test_a_wrong_table_is_refused(embedded, table, message):
    hourly = rollup(every="1h", measures={"n": "count(*)", "mean": "avg(qty)"})
    peaks = rollup("hourly", every="1d", measures={"top": "max(mean)"})
    embedded.define(
        sales=sales(), shops=shops(), orders=orders(), hourly=hourly, peaks=peaks, it=table
    )

    with pytest.raises(PipelineError, match=message):
        load_pipeline(embedded.path)


def test_tables_refresh_after_their_inputs_whatever_their_order_in_the_file(embedded):
    report = {"kind": "view", "sql": "SELECT * FROM totals CROSS JOIN orders_history"}
    embedded.define(report=report, totals=rollup(), sales=sales(), orders=orders())
    pipeline = embedded.pipeline

    assert [table.name for table in pipeline.downstream("sales")] == ["sales", "totals", "report"]
    assert set(pipeline.table("report").inputs) == {"totals", "orders"}
