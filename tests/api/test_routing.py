"""Which table serves a query."""

from datetime import datetime

import pytest

from retally.errors import DataError, PipelineError
from tests.api.asking import ask, events, listed, rollup, served
from tests.support import long_on_hive

TRIPS = {"ts": "timestamp", "truck": "string", "mpg": "double"}
MEAN = {"mean": "avg(mpg)"}
QUERY = "trips/avg/mpg/by/truck"


def land(project, name, *lines):
    project.write(f"in/{name}.csv", "ts,truck,mpg", *lines)


@pytest.fixture
def trips(embedded):
    embedded.define(
        trips=events(TRIPS),
        hourly=rollup(
            "trips", every="1h", by=["truck"], measures=MEAN | {"mid": "percentile(mpg, 0.5)"}
        ),
        daily=rollup("trips", every="1d", by=["truck"], measures=MEAN),
        report={"kind": "view", "sql": "SELECT ts, truck, mpg * 2 AS twice FROM trips"},
    )
    land(
        embedded, 1, "2025-01-06 09:00:00,a,2", "2025-01-06 15:30:00,a,4", "2025-01-07 09:00:00,a,9"
    )
    embedded.run()
    return embedded


def test_the_smallest_rollup_whose_buckets_are_not_cut_serves(trips):
    assert served(trips, QUERY) == ("daily", [("a", 5)])
    assert served(trips, f"{QUERY}?from=2025-01-06T12:00") == ("hourly", [("a", 6.5)])
    assert served(trips, f"{QUERY}?from=2025-01-06T15:45") == ("trips", [("a", 9)])
    assert served(trips, f"{QUERY}?to=2025-01-07T01:00%2B01:00") == ("daily", [("a", 3)])


def test_a_column_that_is_never_null_is_counted_from_a_rollup(trips):
    assert served(trips, "trips/count/ts/by/truck") == ("daily", [("a", 3)])


def test_a_rollup_that_is_behind_is_passed_over(trips):
    before = ask(trips, QUERY).as_of
    land(trips, 2, "2025-01-06 09:10:00,a,1")
    trips.runner.refresh(["trips"]).check()
    assert served(trips, QUERY) == ("trips", [("a", 4)])
    assert ask(trips, QUERY).as_of > before
    trips.runner.refresh(["hourly"]).check()
    assert served(trips, QUERY) == ("hourly", [("a", 4)])


def test_a_rollup_over_one_that_is_behind_is_passed_over(embedded):
    embedded.define(
        trips=events(TRIPS),
        hourly=rollup("trips", every="1h", by=["truck"], measures={"n": "count(*)"}),
        total=rollup("hourly", by=["truck"], measures={"n": "sum(n)"}),
    )
    land(embedded, 1, "2025-01-06 09:00:00,a,2", "2025-01-06 10:00:00,a,2")
    embedded.run()
    assert served(embedded, "trips/count/*/by/truck") == ("total", [("a", 2)])
    land(embedded, 2, "2025-01-06 09:00:00,a,2")
    embedded.runner.refresh(["trips", "total"]).check()
    assert served(embedded, "trips/count/*/by/truck") == ("trips", [("a", 3)])


def test_a_rollup_that_has_not_run_as_the_file_has_it_is_passed_over(embedded):
    daily = rollup("trips", every="1d", by=["truck"], measures=MEAN)
    embedded.define(trips=events(TRIPS), daily=daily | {"where": "mpg > 3"})
    land(embedded, 1, "2025-01-06 09:00:00,a,2", "2025-01-06 10:00:00,a,4")
    embedded.run()
    embedded.define(trips=events(TRIPS), daily=daily, new=daily)
    assert served(embedded, QUERY) == ("trips", [("a", 3)])
    with pytest.raises(DataError, match="daily has changed in the pipeline file"):
        ask(embedded, "daily/max/mean/by/truck")


def test_a_rollups_own_average_is_weighted_by_its_rows(trips):
    assert served(trips, "daily/avg/mean/by/truck") == ("daily", [("a", 5)])
    assert served(trips, "daily/max/mean/by/truck") == ("daily", [("a", 9)])
    for query in ("daily/sum/mean/by/truck", "hourly/avg/mid/by/truck"):
        with pytest.raises(PipelineError, match="would mislead; ask trips"):
            ask(trips, query)
    with pytest.raises(PipelineError, match="do not nest"):
        ask(trips, "daily/avg/mean/by/truck?every=1h")


def test_a_view_is_read_by_its_one_timestamp(trips):
    answer = ask(trips, "report/sum/twice/by/ts?every=1d")
    assert listed(answer) == [(datetime(2025, 1, 6), 12), (datetime(2025, 1, 7), 18)]
    assert (answer.served_from, answer.as_of) == ("report", ask(trips, QUERY).as_of)


def test_dropped_rows_are_left_out_and_said_to_be(embedded):
    embedded.define(
        trips=events(TRIPS, keep="1d"),
        daily=rollup("trips", every="1d", by=["truck"], measures=MEAN),
        total=rollup("trips", by=["truck"], measures=MEAN),
    )
    land(
        embedded, 1, "2025-01-01 09:00:00,a,1", "2025-01-06 09:00:00,a,3", "2025-01-07 09:00:00,a,8"
    )
    embedded.run()
    assert served(embedded, QUERY) == ("daily", [("a", 5.5)])
    assert ask(embedded, QUERY).dropped_before == datetime(2025, 1, 6)
    assert not ask(embedded, f"{QUERY}?from=2025-01-06").dropped_before
    assert served(embedded, f"{QUERY}?to=2025-01-03") == ("daily", [])
    assert served(embedded, "daily/avg/mean/by/truck") == ("daily", [("a", 4)])
    assert served(embedded, "total/avg/mean/by/truck") == ("total", [("a", 4)])


@long_on_hive
def test_a_closed_bucket_is_read_with_its_adjustments(project):
    project.define(
        orders={
            "kind": "changes",
            "source": {"files": "in/*.csv"},
            "columns": {
                "id": "int",
                "made": "timestamp",
                "sent": "timestamp",
                "shop": "string",
                "n": "int",
            },
            "key": ["id"],
        },
        billed=rollup(
            "orders",
            every="1d",
            time="made",
            by=["shop"],
            measures={"total": "sum(n)"},
            close_after="1h",
        ),
    )
    header, day = "row_id,op,op_timestamp,id,made,sent,shop,n", "2025-01-09 00:00:00"
    rows = [f"{n},I,{day},{n},2025-01-01 09:00:00,,{shop},5" for n, shop in enumerate("abc")]
    project.write("in/1.csv", header, *rows)
    project.run()
    project.write("in/2.csv", header, f"7,D,{day},0,,,,", f"8,U,{day},1,2025-01-01 09:00:00,,b,")
    project.run()
    query, now = "orders/sum/n/by/shop", [("b", None), ("c", 5)]
    assert served(project, f"{query}?time=made&from=2025-01-01") == ("billed", now)
    assert served(project, f"{query}?time=sent&from=2025-01-01") == ("orders", [])
    assert served(project, "billed/sum/total/by/shop")[1] == [("a", 5), ("b", 5), ("c", 5)]
    assert served(project, "orders_log/count/*/by/op")[1] == [
        ("delete", 1),
        ("insert", 3),
        ("update", 1),
    ]
    with pytest.raises(PipelineError, match=r"name one with time= \(made, sent\)"):
        ask(project, f"{query}?from=2025-01-01")
