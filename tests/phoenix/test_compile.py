"""What is planned and refused without a server."""

import pytest

from retally.clients.connections import from_environment
from retally.errors import PipelineError
from retally.pipeline.compile_phoenix import TableName
from retally.query.aggregate import aggregate
from retally.query.explain import explain

COLUMNS = {"id": "int", "ts": "timestamp", "geo": "int", "v": "bigint"}
REMOTE = {"kind": "events", "source": {"phoenix": "p", "table": "t"}, "columns": COLUMNS}
REMOTE |= {"time": "ts"}
FILED = REMOTE | {"source": {"files": "*.csv"}}
HOURLY = {"kind": "rollup", "from": "hits", "every": "1h", "measures": {"n": "count(*)"}}
STAMPED = {"publish": [{"phoenix": "p", "table": "t", "row_timestamp": True}]}


@pytest.mark.parametrize(
    ("settings", "columns", "steps", "pushed"),
    [
        ({"by": ["geo"], "measures": {"a": "avg(v)"}}, ("ts", "geo"), (3600, 3600), 3),
        ({"every": "7m", "measures": {"a": "sum(v + 1)"}}, ("ts", "v"), (60, 60), 1),
        ({"every": "1mo", "timezone": "Asia/Kolkata"}, ("ts",), (10, 1800), 1),
        ({"where": "hour(ts) > 8"}, ("ts",), None, 1),
        ({"every": None}, (), None, 1),
    ],
)
def test_phoenix_groups_as_coarsely_as_is_exact(embedded, settings, columns, steps, pushed):
    rollup = {key: value for key, value in (HOURLY | settings).items() if value}
    embedded.define(hits=REMOTE, r=rollup)
    plan = embedded.pipeline.tables["r"].pushdown
    assert (plan.columns, plan.steps, len(plan.pushed)) == (columns, steps, pushed)


def test_check_prints_what_phoenix_is_asked(embedded):
    embedded.define(hits=REMOTE, r=HOURLY)
    assert 'FLOOR(TO_NUMBER("TS") / 3600000)' in "".join(explain(embedded.pipeline))


def test_rows_that_stay_in_phoenix_cannot_be_queried(embedded):
    embedded.write("1.csv", "id,ts,geo,v", "1,2026-01-05 09:00:00,1,1")
    embedded.define(hits=FILED)
    embedded.run()
    embedded.define(hits=REMOTE)
    embedded.run()
    with pytest.raises(PipelineError, match="stay in Phoenix"):
        embedded.rows("SELECT count(*) FROM hits")
    with pytest.raises(PipelineError, match="stay in their source"):
        aggregate(embedded.pipeline, "hits/sum/v/by/geo", [], from_environment)
    with pytest.raises(PipelineError, match="does not exist"):
        embedded.execute("SELECT * FROM hits")
    embedded.define(hits=REMOTE, report={"kind": "view", "sql": "SELECT * FROM hits"})
    with pytest.raises(PipelineError, match="report: the rows of hits stay in Phoenix"):
        embedded.run()


@pytest.mark.parametrize(
    "tables",
    [
        {"hits": REMOTE, "r": HOURLY | STAMPED},
        {"hits": FILED | {"source": {"files": "*", "on_change": "replace"}} | STAMPED},
        {"hits": FILED, "r": HOURLY, "s": HOURLY | {"from": "r", "where": "n = 1"} | STAMPED},
        {
            "t": {"kind": "changes", "source": {"files": "*"}, "columns": COLUMNS, "key": ["id"]}
            | STAMPED
        },
    ],
)
def test_row_timestamp_is_refused_where_a_row_can_come_back(embedded, tables):
    embedded.define(**tables)
    with pytest.raises(PipelineError, match="keeps a deleted row hidden"):
        embedded.run()


def test_table_names_follow_phoenix_and_stay_names():
    assert TableName.parse('billing."Calls"').sql == '"BILLING"."Calls"'
    for text in ('t" WHERE 1=1', "a.b.c", "", "t;"):
        with pytest.raises(PipelineError, match=r"SCHEMA\.NAME"):
            TableName.parse(text)
