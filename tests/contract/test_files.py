"""Which files load, which are held, and how their rows are counted."""

import pytest

from retally.tables import files
from tests.contract.tables import rollup, sales, shops, write_sales


def test_a_held_file_does_not_claim_its_keys(embedded):
    embedded.define(sales=sales())
    write_sales(embedded, "a", (1, "06 09:00", "x", 1))
    write_sales(embedded, "b", (1, "06 09:00", "x", 2), (2, "06 09:00", "x", 2))
    write_sales(embedded, "c", (2, "06 09:00", "x", 3))
    write_sales(embedded, "d", (2, "06 09:00", "x", 4))
    report = embedded.run(check=False).tables["sales"]

    assert [file[-5:] for file in report.held] == ["b.csv", "d.csv"]
    assert (
        "line 2: the key (id 1) came before with other values: qty is 2, not 1"
        in report.problems[0]
    )
    assert embedded.rows("SELECT id, qty FROM sales ORDER BY id") == [(1, 1), (2, 3)]


def test_the_copy_of_a_held_file_is_held_with_it(embedded):
    embedded.define(sales=sales())
    for name in ("a", "b"):
        write_sales(embedded, name, (1, "06 09:00", "x", "many"))

    assert len(embedded.run(check=False).tables["sales"].held) == 2


def test_a_backlog_loads_in_batches_and_stays_provisional_until_the_last(embedded, monkeypatch):
    monkeypatch.setattr(files, "BATCH_FILES", 2)
    embedded.define(sales=sales(), totals=rollup())
    for number in range(5):
        write_sales(embedded, number, (number, "06 09:00", "x", 1 if number else "many"))
    seen = []

    def progress(table, done, total):
        seen.append(done / total)

    runner = embedded.runner
    runner._progress = progress
    report = runner.run().tables["sales"]

    assert (report.loaded, len(report.held)) == (4, 1)
    assert len(seen) == 3
    assert seen == sorted(seen)
    assert seen[-1] == 1
    assert len(embedded.status()["sales"].held) == 1


def test_a_run_with_nothing_new_reads_no_file_and_commits_nothing(embedded, monkeypatch):
    embedded.define(sales=sales(), totals=rollup())
    write_sales(embedded, "1", (1, "06 09:00", "x", 1))
    embedded.run()
    monkeypatch.setattr("retally.sources.listing.Fetcher.fetch", pytest.fail)
    monkeypatch.setattr("retally.warehouse.base.Warehouse.commit", pytest.fail)

    assert embedded.run().tables["sales"].read == 0


def test_a_lookup_follows_its_file_back_to_earlier_content(embedded):
    embedded.define(shops=shops())
    for area in ("north", "south", "north"):
        embedded.write("shops/1.csv", "shop,area", f"a,{area}")
        embedded.run()
        assert embedded.rows("SELECT area FROM shops") == [(area,)]


def test_a_lookup_with_a_new_pattern_may_take_an_earlier_name(embedded):
    embedded.define(shops=shops())
    embedded.write("shops/z.csv", "shop,area", "a,north")
    embedded.run()
    embedded.define(shops=shops(source={"files": "areas.csv"}))
    embedded.write("areas.csv", "shop,area", "a,south")
    embedded.run()

    assert embedded.rows("SELECT area FROM shops") == [("south",)]


def test_status_tells_lateness_and_what_is_pending(embedded):
    embedded.define(sales=sales(), totals=rollup())
    write_sales(embedded, "1", (1, "20 12:00", "x", 1))
    embedded.run()
    write_sales(
        embedded, "2", (2, "20 11:30", "x", 1), (3, "19 11:00", "x", 1), (4, "01 00:00", "x", 1)
    )
    assert embedded.status()["sales"].pending == ["1 new or changed file"]
    embedded.runner.refresh(["sales"])
    tables = embedded.status()

    assert tables["sales"].lateness == {"on time": 1, "under 1h": 1, "under 7d": 1, "over 7d": 1}
    assert (tables["sales"].rows, tables["totals"].pending) == (4, ["changes in sales"])
