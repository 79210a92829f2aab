"""Closed buckets, dropped rows, replaced files, and pipelines that change."""

import pytest

from retally.errors import PipelineError
from tests.contract.tables import OPLOG_HEADER, at, orders, rollup, sales, shops, write_sales


def test_a_closed_bucket_stays_and_its_changes_are_booked(project):
    project.define(sales=sales(), bills=rollup(every="1d", by=["shop"], close_after="1d"))
    write_sales(project, "1", (1, "06 09:00", "a", 10), (2, "08 00:00", "a", 1))
    project.run()
    write_sales(
        project, "2", (3, "06 10:00", "a", 5), (4, "05 10:00", "", 2), (5, "07 10:00", "a", 3)
    )
    project.run()
    project.rebuild()

    assert project.rows("SELECT ts, total FROM bills ORDER BY ts") == [
        (at("06 00:00"), 10),
        (at("07 00:00"), 3),
        (at("08 00:00"), 1),
    ]
    assert project.rows("SELECT ts, shop, n, total FROM bills_adjustments ORDER BY ts") == [
        (at("05 00:00"), None, 1, 2),
        (at("06 00:00"), "a", 1, 5),
    ]
    assert project.verify() == []


def test_rows_that_leave_a_closed_bucket_are_booked_too(embedded):
    columns = {"id": "int", "placed": "timestamp", "qty": "bigint"}
    bills = rollup(
        "orders", every="1d", time="placed", close_after="1d", measures={"total": "sum(qty)"}
    )
    embedded.define(orders=orders(columns=columns), bills=bills)
    header, placed, now = "row_id,op,op_timestamp,id,placed,qty", at("01 09:00"), at("09 00:00")
    for row_id, operation in enumerate(
        [f"I,{now},1,{placed},5", f"I,{now},2,{placed},0", f"D,{now},1,,"]
    ):
        embedded.write(f"log/{row_id}.csv", header, f"{row_id},{operation}")
        embedded.run()

    assert embedded.rows("SELECT total FROM bills") == [(5,)]
    assert embedded.rows("SELECT total FROM bills_adjustments") == [(-5,)]
    assert embedded.verify() == []


def test_a_late_row_without_an_amount_leaves_its_closed_total_null(embedded):
    embedded.define(sales=sales(), bills=rollup(every="1d", close_after="1h"))
    for row in ((1, "06 09:00", "a", 1), (2, "01 09:00", "a", "")):
        write_sales(embedded, row[0], row)
        embedded.run()

    assert embedded.rows("SELECT n, total FROM bills_adjustments") == [(1, None)]
    assert embedded.verify() == []


def test_keep_drops_rows_but_no_total(project):
    project.define(sales=sales(keep="2d"), daily=rollup(every="1d"), totals=rollup(by=["shop"]))
    write_sales(
        project, "1", (1, "01 09:00", "a", 1), (2, "04 01:00", "a", 2), (3, "06 12:00", "b", 4)
    )
    project.run()
    write_sales(project, "2", (4, "01 10:00", "a", 99), (5, "09 00:00", "a", 8))
    assert project.run().tables["sales"].rejected == 1
    project.rebuild()

    assert project.rows("SELECT id FROM sales") == [(5,)]
    assert project.rows("SELECT total FROM daily ORDER BY ts") == [(1,), (2,), (4,), (8,)]
    assert project.rows("SELECT * FROM totals ORDER BY shop") == [("a", 3, 11), ("b", 1, 4)]
    assert project.verify() == []
    with pytest.raises(PipelineError, match="frozen"):
        project.rebuild("daily", start=at("01 00:00"), end=at("02 00:00"))


def test_a_grown_file_does_not_reject_what_it_delivered_before_the_drop(embedded):
    embedded.define(sales=sales(keep="2d"))
    rows = [(1, "01 09:00", "a", 1), (2, "06 12:00", "a", 2)]
    write_sales(embedded, "1", *rows)
    embedded.run()
    write_sales(embedded, "1", *rows, (3, "01 10:00", "a", 4), (4, "06 13:00", "a", 8))
    report = embedded.run().tables["sales"]

    assert (report.read, report.duplicate, report.rejected, report.loaded) == (4, 2, 1, 1)


def test_a_rollup_added_after_a_drop_keeps_growing(embedded):
    embedded.define(sales=sales(keep="2d"))
    write_sales(embedded, "1", (1, "01 09:00", "a", 1), (2, "06 12:00", "a", 2))
    embedded.run()
    embedded.define(sales=sales(keep="2d"), yearly=rollup(every="1y"), totals=rollup())
    embedded.run()
    write_sales(embedded, "2", (3, "20 09:00", "a", 4))
    embedded.run()

    assert embedded.rows("SELECT y.total, t.total FROM yearly y CROSS JOIN totals t") == [(6, 6)]
    assert embedded.verify() == []


def test_nothing_is_dropped_while_a_rollup_waits(embedded):
    embedded.define(sales=sales(keep="1d"), shops=shops(), daily=rollup(every="1d", join=["shops"]))
    write_sales(embedded, "1", (1, "01 09:00", "a", 1), (2, "06 12:00", "a", 2))
    embedded.run()
    embedded.write("shops/1.csv", "shop,area", "a,north")
    embedded.run()

    assert embedded.rows("SELECT total FROM daily ORDER BY ts") == [(1,), (2,)]
    assert embedded.rows("SELECT id FROM sales") == [(2,)]


def test_a_replaced_file_follows_its_present_content(project):
    source = {"files": "in/*.csv", "on_change": "replace"}
    project.define(sales=sales(source=source, key=[]), totals=rollup())
    first, second = (1, "06 09:00", "a", 1), (1, "07 09:00", "a", 2)
    for row in (first, second, first):
        write_sales(project, "today", row, row)
        project.run()
        assert project.rows("SELECT * FROM totals") == [(2, 2 * row[3])]


def test_replaced_content_stays_while_a_copy_of_it_is_present(embedded):
    embedded.define(sales=sales(source={"files": "in/*.csv", "on_change": "replace"}, key=[]))
    for name in ("today", "copy"):
        write_sales(embedded, name, (1, "06 09:00", "a", 1))
    embedded.run()
    write_sales(embedded, "today", (2, "06 09:00", "a", 1))
    embedded.run()
    assert embedded.rows("SELECT id FROM sales ORDER BY id") == [(1,), (2,)]

    write_sales(embedded, "copy", (2, "06 09:00", "a", 1))
    embedded.run()
    assert embedded.rows("SELECT id FROM sales") == [(2,)]


def test_columns_come_go_and_widen_without_a_reload(project):
    columns = {"id": "int", "ts": "timestamp", "shop": "string", "qty": "smallint"}
    project.define(sales=sales(columns=columns), totals=rollup(measures={"top": "max(qty)"}))
    write_sales(project, "1", (1, "06 09:00", "a", 1))
    project.run()
    wider = {"note": "string", "id": "bigint", "ts": "timestamp", "qty": "bigint"}
    project.define(
        sales=sales(columns=wider), totals=rollup(measures={"top": "max(qty)", "n": "count(note)"})
    )
    project.write(
        "in/2.csv", "id,ts,qty,note", f"1,{at('06 09:00')},1,x", f"2,{at('06 09:00')},{2**40},y"
    )
    assert project.run().tables["sales"].duplicate == 1
    project.define(sales=sales(columns=wider | {"shop": "string"}))
    project.run()

    assert project.rows("SELECT note, qty, shop FROM sales ORDER BY id") == [
        (None, 1, "a"),
        ("y", 2**40, None),
    ]
    assert project.rows(f"SELECT * FROM {project.path.stem}.totals") == [(2**40, 1)]


def test_a_changes_table_and_a_lookup_gain_a_column(embedded):
    day = at("06 00:00")
    embedded.define(orders=orders(columns={"id": "int"}), shops=shops(columns={"shop": "string"}))
    embedded.write("log/1.csv", OPLOG_HEADER, f"1,I,{day},1,a,1")
    embedded.write("shops/1.csv", "shop,area", "a,north")
    embedded.run()
    embedded.define(orders=orders(), shops=shops())
    embedded.write("log/2.csv", OPLOG_HEADER, f"1,I,{day},1,a,1", f"2,I,{day},2,b,2")
    embedded.run()

    assert embedded.rows("SELECT * FROM orders ORDER BY id") == [(1, None, None), (2, "b", 2)]
    assert embedded.rows("SELECT * FROM shops") == [("a", "north")]


@pytest.mark.parametrize(
    "change",
    [
        {"where": "qty > 1"},
        {"every": "1h"},
        {"measures": {"total": "sum(qty * 2)", "n": "count(*)"}},
        {"by": ["shop"]},
        {"timezone": "Asia/Tokyo"},
    ],
)
def test_a_changed_rollup_is_rebuilt_with_what_is_stacked_on_it(embedded, change):
    totals = rollup("daily", measures={"total": "sum(total)", "buckets": "count(*)"})
    embedded.define(sales=sales(), daily=rollup(every="1d"), totals=totals)
    write_sales(embedded, "1", (1, "06 09:00", "a", 1), (2, "06 20:00", "b", 2))
    embedded.run()
    embedded.define(sales=sales(), daily=rollup(every="1d") | change, totals=totals)
    embedded.run()

    assert embedded.rows("SELECT * FROM totals") != [(3, 1)]
    assert embedded.verify() == []


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ({}, {"sales": sales(key=["id", "ts"])}, "key changed"),
        ({}, {"sales": sales(columns=sales()["columns"] | {"qty": "int"})}, "qty is a bigint"),
        (
            {},
            {"sales": {"kind": "rollup", "from": "other", "measures": {"n": "count(*)"}}},
            "kind changed",
        ),
        ({"sales": sales(keep="1d")}, {"daily": rollup(every="1h")}, "frozen"),
        ({"daily": rollup(every="1d", close_after="1d")}, {"daily": rollup(every="1d")}, "closed"),
    ],
)
def test_a_change_that_would_lose_data_stops_the_run_before_it_starts(
    embedded, before, after, message
):
    tables = {"other": sales(), "sales": sales(), "daily": rollup(every="1d")} | before
    embedded.define(**tables)
    write_sales(embedded, "1", (1, "01 09:00", "a", 1), (2, "06 20:00", "b", 2))
    embedded.run()
    embedded.define(**tables | {"daily": rollup("other") if "sales" in after else None} | after)
    write_sales(embedded, "2", (3, "06 21:00", "b", 2))

    with pytest.raises(PipelineError, match=message):
        embedded.run()
    assert embedded.rows("SELECT count(*) FROM other") == [(2,)]


def test_a_table_without_rows_takes_any_change_and_tries_its_held_file_again(embedded):
    embedded.define(sales=sales(columns=sales()["columns"] | {"shop": "int"}))
    write_sales(embedded, "1", (1, "06 09:00", "a", 1))
    assert embedded.run(check=False).tables["sales"].held
    embedded.define(sales=sales(key=["shop"]))

    assert embedded.run().tables["sales"].loaded == 1
