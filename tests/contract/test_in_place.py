"""Sources that are already tables of the warehouse."""

from datetime import timedelta

import pytest

from retally.errors import DataError, PipelineError
from retally.pipeline.buckets import timemachine, utcnow
from tests.contract.tables import OPLOG_HEADER, orders, rollup, sales, shops

NOW = timemachine(utcnow(), 60, 0)


def _create(project, *statements):
    """Retally's first run makes the database that the source is then put in."""
    project.define(nothing={"kind": "view", "sql": "SELECT 1 AS one"})
    project.run()
    options = " STORED AS ORC TBLPROPERTIES ('transactional' = 'true')" * (project.engine == "hive")
    raw = "CREATE TABLE {db}.raw (id int, ts timestamp, shop string, qty int, day string)"
    project.execute(raw + options, *statements)


def _insert(*rows):
    """Each row is how many hours ago it happened, and a quantity."""
    times = [(NOW - timedelta(hours=hours), qty) for hours, qty in rows]
    values = (f"(1, TIMESTAMP '{ts}', 'a', {qty}, '{ts:%Y%m%d}')" for ts, qty in times)
    return "INSERT INTO {db}.raw VALUES " + ", ".join(values)


def _define(project, **source):
    source = {"table": f"{project.path.stem}.raw", **source}
    project.define(sales=sales(source=source), hourly=rollup(every="1h"))


def _totals(project):
    return [total for (total,) in project.rows("SELECT total FROM hourly ORDER BY ts")]


def test_the_window_takes_recent_rows_and_the_sweep_the_rest(project):
    _create(project, _insert((0, 1), (30, 2), (24 * 45, 4), (24 * 400, 99)))
    settings = {
        "partition": {"column": "day", "format": "%Y%m%d"},
        "since": str(NOW - timedelta(days=50)),
    }
    _define(project, **settings)
    project.run()
    project.execute(_insert((0, 8), (30, 16)))
    project.run()
    assert _totals(project) == [4, 2, 9]

    _define(project, sweep=0, **settings)
    report = project.run().tables["hourly"]
    assert _totals(project) == [4, 18, 9]
    assert (report.added, report.removed) == (1, 1)
    assert project.rows("SELECT count(*) FROM sales") == [(5,)]


def test_a_source_that_forgets_stops_the_sweep_unless_it_is_said_to(project):
    _create(project, _insert((100, 1), (2, 2)))
    _define(project, sweep=0)
    project.run()
    project.execute("DELETE FROM {db}.raw WHERE qty = 1", _insert((2, 4)))
    with pytest.raises(DataError, match="retains"):
        project.run()

    _define(project, sweep=0, retains="3d")
    project.run()
    assert _totals(project) == [1, 6]
    assert project.verify() == []


def test_missed_runs_leave_no_hole(embedded, monkeypatch):
    _create(embedded)
    _define(embedded)
    embedded.run()
    embedded.execute(_insert((-3, 1), (-9, 2)))
    monkeypatch.setattr("retally.tables.polled_rollup.utcnow", lambda: NOW + timedelta(hours=12))
    embedded.run()

    assert _totals(embedded) == [1, 2]


def test_an_interrupted_sweep_goes_on_where_it_stopped(embedded, monkeypatch):
    from retally.warehouse.embedded import Embedded

    _create(embedded, _insert((24 * 300, 1), (24 * 150, 2), (1, 4)))
    _define(embedded)
    commits, apply = [], Embedded._apply

    def dying(self, commit):
        if len(commits) == 1:
            raise KeyboardInterrupt
        commits.append(apply(self, commit))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Embedded, "_apply", dying)
        embedded.run()
    assert "a sweep from" in embedded.status()["hourly"].pending[0]
    assert embedded.run().tables["hourly"].added == 2
    assert _totals(embedded) == [1, 2, 4]


def test_a_column_that_might_not_fit_is_refused(embedded):
    _create(embedded)
    columns = {"id": "smallint", "ts": "timestamp"}
    embedded.define(sales=sales(source={"table": f"{embedded.path.stem}.raw"}, columns=columns))

    with pytest.raises(PipelineError, match=r"raw\.id is a int"):
        embedded.run()


def test_lookups_and_snapshots_are_read_from_tables(project):
    _create(project, _insert((0, 5)))
    raw = {"table": f"{project.path.stem}.raw"}
    project.define(
        shops=shops(source=raw, columns={"shop": "string", "qty": "int"}),
        orders=orders(snapshot=raw),
    )
    project.write("log/1.csv", OPLOG_HEADER, f"1,I,{NOW},2,b,6")
    project.run()
    project.execute("UPDATE {db}.raw SET qty = 7")
    project.run()

    assert project.rows("SELECT * FROM shops") == [("a", 7)]
    assert project.rows("SELECT * FROM orders ORDER BY id") == [(1, "a", 5), (2, "b", 6)]


def test_another_embedded_pipeline_can_be_a_source(embedded):
    from tests.support import Project

    _create(embedded, _insert((0, 5)))
    reader = Project(embedded.folder)
    reader.define(sales=sales(source={"table": f"{embedded.path.stem}.raw"}), totals=rollup())
    reader.run()

    assert reader.rows("SELECT total, (SELECT count(*) FROM sales) FROM totals") == [(5, 1)]
