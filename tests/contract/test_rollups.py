"""Events, lookups, rollups and views give the same rows on every engine."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from retally.errors import DataError
from tests.contract.tables import at, rollup, sales, shops, write_sales


def test_late_and_repeated_rows_count_once_in_every_layer(project):
    project.define(
        sales=sales(),
        hourly=rollup(every="1h", by=["shop"], hive={"clustered_by": ["shop"], "buckets": 2}),
        totals=rollup("hourly", measures={"hours": "count(*)", "total": "sum(total)"}),
        best={"kind": "view", "sql": "SELECT max(total) AS top FROM hourly"},
    )
    write_sales(
        project, "m", (1, "06 09:10", "east", 1), (2, "06 09:20", "", 2), (3, "07 10:00", "", 4)
    )
    project.run()
    write_sales(
        project, "a", (2, "06 09:20", "", 2), (4, "06 09:59", "", 8), (5, "01 00:00", "east", 16)
    )
    reports = project.run().tables

    assert (reports["sales"].loaded, reports["sales"].duplicate) == (2, 1)
    assert (reports["hourly"].added, reports["hourly"].removed) == (2, 1)
    assert project.rows("SELECT * FROM hourly ORDER BY ts, shop NULLS FIRST") == [
        (at("01 00:00"), "east", 1, 16),
        (at("06 09:00"), None, 2, 10),
        (at("06 09:00"), "east", 1, 1),
        (at("07 10:00"), None, 1, 4),
    ]
    assert project.rows("SELECT hours, total, top FROM totals CROSS JOIN best") == [(4, 31, 16)]
    assert project.verify() == []


def test_a_changed_lookup_regroups_history_and_rewrites_only_what_differs(project):
    measures = {"shops": "count(distinct shop)", "median": "percentile(qty, 0.5)"}
    project.define(
        sales=sales(), shops=shops(), areas=rollup(join=["shops"], by=["area"], measures=measures)
    )
    write_sales(
        project, "1", (1, "06 09:00", "a", 1), (2, "06 09:00", "b", 2), (3, "06 09:00", "c", 9)
    )
    assert project.run().tables["areas"].waiting_for == "shops"
    project.write("shops/1.csv", "shop,area", "a,north", "b,south", "c,coast")
    project.run()
    project.write("shops/2.csv", "shop,area", "a,north", "b,north", "c,coast")
    report = project.run().tables["areas"]

    assert project.rows("SELECT * FROM areas ORDER BY area") == [
        ("coast", 1, 9.0),
        ("north", 2, 1.5),
    ]
    assert (report.added, report.removed) == (1, 2)


def test_every_type_and_any_text_comes_back_unchanged(project):
    types = [
        "timestamp",
        "string",
        "boolean",
        "tinyint",
        "float",
        "double",
        "decimal(38,10)",
        "date",
    ]
    columns = {f"c{number}": type_ for number, type_ in enumerate(types)}
    text = 'it\'s "so" \\ ${x} ; --\n\tΩ 東京 🙂'
    big = "1234567890123456789012345678.0123456789"
    quoted = text.replace('"', '""')
    project.define(
        rows_in=sales(columns=columns, time="c0", key=["c1"], on_bad_row="reject"),
        by_text=rollup("rows_in", by=["c1"], measures={"n": "count(*)"}, where="c1 <> '\\\\\\''"),
    )
    good = f'1500-03-01 00:00:00.000001,"{quoted}",true,-128,0.5,1e-300,{big},0001-01-01'
    project.write("in/it's ${x} Ω.csv", ",".join(columns), good, "never,Ω\\'")
    project.run()
    project.write("in/again.csv", ",".join(columns), good)

    assert project.run().tables["rows_in"].duplicate == 1
    assert project.rows("SELECT * FROM rows_in") == [
        (datetime(1500, 3, 1, 0, 0, 0, 1), text, True, -128, 0.5, 1e-300, Decimal(big), date.min)
    ]
    assert project.rows("SELECT * FROM by_text") == [(text, 1)]
    [(file, line, rejected)] = project.rows("SELECT file, line, text FROM rows_in_rejects")
    assert (file.rpartition("/")[2], line, rejected) == ("it's ${x} Ω.csv", 4, "never,Ω\\'")


def test_a_sum_that_overflows_fails_and_changes_nothing(project):
    project.define(sales=sales(), totals=rollup())
    write_sales(project, "1", (1, "06 09:00", "a", 2**63 - 1))
    project.run()
    write_sales(project, "2", (2, "06 09:00", "a", 1))

    with pytest.raises(DataError, match=r"(?i)totals.*overflow"):
        project.run()
    assert project.rows("SELECT * FROM totals") == [(1, 2**63 - 1)]


def test_the_last_second_of_1969_is_right_or_refused(project):
    project.define(sales=sales())
    project.write("in/1.csv", "id,ts,shop,qty", "1,1969-12-31 23:59:59.5,a,1")
    reasons = project.run(check=False).tables["sales"].reasons

    if project.engine == "hive":
        assert "last second of 1969" in "".join(reasons.values())
        assert project.rows("SELECT ts FROM sales") == []
    else:
        assert project.rows("SELECT ts FROM sales") == [
            (datetime(1969, 12, 31, 23, 59, 59, 500000),)
        ]


def test_verify_shows_tampering_and_rebuild_mends_only_its_range(project):
    project.define(sales=sales(), daily=rollup(every="1d"))
    write_sales(
        project, "1", (1, "06 09:00", "a", 1), (2, "06 23:00", "a", 2), (3, "07 09:00", "a", 4)
    )
    project.run()
    project.execute("UPDATE {db}.daily__store SET total = 0 WHERE total IS NOT NULL")
    project.rebuild("daily", start=at("06 12:00"), end=at("06 13:00"))

    [finding] = project.verify()
    assert finding.rows == (("stored", at("07 00:00"), 1, 0), ("recomputed", at("07 00:00"), 1, 4))


def test_a_table_that_retally_did_not_make_stops_the_run(project):
    project.define(sales=sales())
    project.run()
    project.execute("CREATE TABLE {db}.daily (theirs int)")
    project.define(sales=sales(), daily=rollup(every="1d"))

    with pytest.raises(DataError, match="daily is in the way"):
        project.run()


def test_a_view_may_have_a_lone_column_in_brackets(project):
    """Hive rewrites a view's text, and takes such brackets to be part of the column's name."""
    answers = {
        "'a' IN (shop)": True,
        "id NOT IN (qty)": True,
        "id IN ((id))": True,
        "reverse(shop) IN (shop)": True,
        "(qty) + (id)": 6,
        "-(qty)": -5,
        "upper((shop))": "A",
        "CASE WHEN(id)=(1)THEN(qty)END": 5,
        "id IN (SELECT (id) FROM sales)": True,
    }
    listed = ", ".join(f"{sql} AS answer_{n}" for n, sql in enumerate(answers))
    project.define(sales=sales(), report={"kind": "view", "sql": f"SELECT {listed} FROM sales"})
    write_sales(project, "1", (1, "06 09:00", "a", 5))
    project.run()

    assert project.rows("SELECT * FROM report") == [tuple(answers.values())]
