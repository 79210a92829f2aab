"""`store=hbase`."""

import tracemalloc
from datetime import datetime
from itertools import count, islice

import pytest

from retally.errors import DataError, PipelineError
from retally.query.aggregate.hbase import total_groups
from retally.query.aggregate.question import parse_question
from tests.api.asking import ask, events, listed, rollup, served
from tests.hbase.conftest import hbase  # noqa: F401 (a fixture)

COLUMNS = {
    "ts": "timestamp",
    "truckid": "string",
    "fuel": "string",
    "mpg": "double",
    "cost": "decimal(38,2)",
}
LARGE = "123456789012345678901234567890.01"


@pytest.mark.service
def test_the_table_a_rollup_and_hbase_give_one_answer(embedded, hbase):  # noqa: F811
    copy = {"hbase": "hbase_default", "table": hbase.name("fuel"), "indexes": ["fuel"]}
    embedded.define(
        mileage=events(COLUMNS, key=["truckid", "ts"], publish=[copy]),
        daily=rollup("mileage", every="1d", by=["truckid"], measures={"mean": "avg(mpg)"}),
    )
    embedded.write(
        "in/1.csv",
        ",".join(COLUMNS),
        f"2025-01-06 08:00:00,T2,diesel,6,{LARGE}",
        f"2025-01-06 09:00:00,T1,diesel,2,{LARGE}",
        "2025-01-06 15:00:00,T1,,4,0.10",
        "2025-01-07 09:00:00,T1,diesel,9,",
        "2025-01-07 09:00:00,T3,blend,,",
    )
    query, right = "mileage/avg/mpg/by/truckid", [("T1", 5), ("T2", 6), ("T3", None)]
    embedded.runner.refresh(["mileage"]).check()
    assert served(embedded, query) == ("mileage", right)
    with pytest.raises(DataError, match="has not been published"):
        ask(embedded, f"{query}?store=hbase")
    embedded.run()
    assert served(embedded, query) == ("daily", right)
    assert served(embedded, f"{query}?store=hbase") == (f"hbase:{copy['table']}", right)
    for other in (
        "sum/cost/by/fuel?",
        "count/*/by/truckid?fuel=diesel",
        r"count/mpg/by/truckid?fuel=\N",
        "min/mpg/by/fuel?truckid=T1&from=2025-01-06T10:00&to=2025-01-08",
        "max/ts/by/truckid?truckid=T1&ts=2025-01-06T09:00",
        "max/mpg/by/truckid?every=1d&timezone=Asia/Tokyo",
        "count/*/by/ts?every=1d",
    ):
        wanted = listed(ask(embedded, f"mileage/{other}"))
        assert wanted
        assert listed(ask(embedded, f"mileage/{other}&store=hbase")) == wanted, other

    published = ask(embedded, query).as_of
    embedded.write("in/2.csv", ",".join(COLUMNS), "2025-01-08 08:00:00,T4,diesel,6,")
    embedded.runner.refresh(["mileage"]).check()
    assert ask(embedded, f"{query}?store=hbase").as_of <= published


@pytest.mark.service
def test_a_source_is_read_as_it_is_now(embedded, hbase):  # noqa: F811
    table = hbase.table()
    columns = {"id": {"type": "string", "from": ":key"}, "truckid": "string", "mpg": "double"}
    source = {"hbase": "hbase_default", "table": table}
    embedded.define(trips={"kind": "changes", "source": source, "columns": columns, "key": ["id"]})
    for key, truck, mpg in (("1", "T1", "2"), ("2", "T1", "5"), ("3", "T2", "6")):
        hbase.put(table, key, truckid=truck, mpg=mpg)
    query = "trips/avg/mpg/by/truckid?store=hbase"
    assert served(embedded, query) == (f"hbase:{table}", [("T1", 3.5), ("T2", 6)])
    assert listed(ask(embedded, f"{query}&id=2")) == [("T1", 5)]


@pytest.fixture
def question(embedded):
    embedded.define(mileage=events(COLUMNS))
    return parse_question(embedded.pipeline, "mileage/avg/mpg/by/truckid", [("every", "1d")])


def test_memory_does_not_grow_with_the_rows(question):
    day = datetime(2025, 1, 6)
    rows = ((f"T{n % 2}", day, 1.5) for n in count())
    tracemalloc.start()
    groups = list(total_groups(question, islice(rows, 10_000)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert groups == [("T0", day, 7500, 5000), ("T1", day, 7500, 5000)]
    assert peak < 100_000


def test_too_many_groups_end_the_scan(question):
    with pytest.raises(PipelineError, match="more than 10,000 groups"):
        list(total_groups(question, ((f"T{n}", None, 1.5) for n in count())))
