"""Whole DAG runs, through Airflow's own task runner."""

import os
import signal
import socket
from datetime import UTC, datetime

import pytest
from airflow.models import Connection, dagrun
from airflow.models.asset import AssetEvent
from airflow.utils.session import create_session
from sqlalchemy import select

from retally.airflow.dag import OUTCOME
from retally.cli import main
from retally.demo import install_examples, write_hour
from retally.demo.feeds import HOUR
from retally.runner import Runner

pytestmark = pytest.mark.usefixtures("metastore")

THREE_HOURS = [f"{hour},2026-01-05 {hour:02}:10:00" for hour in (8, 9, 10)]
ONE_QUICK_RETRY = "dag: {retries: 1, retry_delay: 0s, retry_exponential_backoff: 0}\n"


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def states(tasks):
    return {name: (task.state, task.try_number) for name, task in tasks.items() if name != OUTCOME}


def announced(run):
    of_run = (AssetEvent.source_dag_id == run.dag_id, AssetEvent.source_run_id == run.run_id)
    with create_session() as session:
        return set(session.scalars(select(AssetEvent.source_task_id).where(*of_run)))


def test_only_changed_tables_have_asset_events_whoever_changed_them(site, caplog):
    site.write(more_tables="  report: {kind: view, sql: SELECT * FROM hourly}")
    site.land("a.csv", *THREE_HOURS)
    run, _ = site.run()
    assert (run.state, site.counts()) == ("success", {8: 1, 9: 1, 10: 1})
    assert announced(run) == {"hits", "hourly", "report"}
    assert 'CREATE OR REPLACE VIEW "report"' in caplog.text

    site.land("again.csv", THREE_HOURS[0])
    run, _ = site.run(logical_date=None)
    assert (run.state, announced(run)) == ("success", set())

    site.land("late.csv", "1,2026-01-05 08:00:00")
    assert main(["run", str(site.path)]) == 0
    assert announced(site.run()[0]) == {"hits", "hourly", "report"}


def test_a_held_file_fails_the_run_once_and_stops_nothing(site):
    site.write(ONE_QUICK_RETRY)
    site.land("good.csv", *THREE_HOURS)
    site.land("bad.csv", "1,noon")
    run, tasks = site.run()
    assert run.state == "failed"
    assert states(tasks) == {"hits": ("failed", 1), "hourly": ("success", 1)}
    assert site.counts() == {8: 1, 9: 1, 10: 1}
    assert "bad.csv is held" in site.errors[0]


def test_an_outage_of_a_copy_is_retried_and_fails_only_its_task(site, closed_port, caplog):
    with create_session() as session:
        uri = f"hbase://me:hunter2-s3cret@127.0.0.1:{closed_port}"
        session.add(Connection(conn_id="down", uri=uri))  # noqa: AIR311
    copied = """  total:
    kind: rollup
    from: hourly
    every: 1d
    measures: {n: sum(n)}
    publish: [{hbase: down, table: t}]
"""
    site.write(ONE_QUICK_RETRY, copied)
    site.land("a.csv", *THREE_HOURS)
    run, tasks = site.run()
    found = states(tasks)
    assert run.state == "failed"
    assert {found.pop(table) for table in ("hits", "hourly", "total")} == {("success", 1)}
    assert list(found.values()) == [("failed", 2)]
    assert f"127.0.0.1:{closed_port}" in site.errors[0]
    assert "hunter2" not in caplog.text + site.errors[0]


def test_range_params_rebuild_after_taking_in_what_is_new(site):
    site.write()
    site.land("a.csv", *THREE_HOURS)
    assert main(["run", str(site.path)]) == 0
    site.damage()
    site.land("b.csv", "11,2026-01-05 11:00:00")
    run, _ = site.run(run_conf={"from": "2026-01-05 09:00", "to": "2026-01-05T11:00+01:00"})
    assert (run.state, site.counts()) == ("success", {8: 99, 9: 1, 10: 99, 11: 1})


def test_only_a_backfill_rebuilds_its_period(site, monkeypatch):
    site.write()
    site.land("a.csv", *THREE_HOURS)
    assert main(["run", str(site.path)]) == 0
    site.damage()
    site.run(logical_date=datetime(2026, 1, 5, 8, tzinfo=UTC))
    create = dagrun.get_or_create_dagrun

    def as_backfill(**arguments):
        run = create(**arguments)
        run.run_type = "backfill"
        arguments["session"].commit()
        return run

    monkeypatch.setattr(dagrun, "get_or_create_dagrun", as_backfill)
    site.land("b.csv", "11,2026-01-05 11:00:00")
    run, _ = site.run(logical_date=datetime(2026, 1, 5, 9, tzinfo=UTC))
    assert (run.state, site.counts()) == ("success", {8: 99, 9: 1, 10: 99, 11: 1})


def test_sigterm_unwinds_the_work_and_leaves_the_task_to_be_retried(site, monkeypatch):
    refresh, unwound = Runner.refresh, []

    def killed_once(runner, names):
        if not unwound:
            try:
                os.kill(os.getpid(), signal.SIGTERM)
            except BaseException:
                unwound.append(names)
                raise
        return refresh(runner, names)

    monkeypatch.setattr(Runner, "refresh", killed_once)
    site.write(ONE_QUICK_RETRY)
    run, tasks = site.run()
    assert (run.state, unwound) == ("success", [["hits"]])
    assert states(tasks) == {"hits": ("success", 2), "hourly": ("success", 1)}


def test_the_hand_written_example_repairs_recent_summaries(site):
    install_examples(site.folder, ["cdr", "cdr_reprocess"])
    site.name, path = "cdr", str(site.folder / "cdr.yaml")
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0, tzinfo=None)
    write_hour(site.folder, hour - HOUR, calls=300)
    assert main(["run", path]) == 0
    site.sql("UPDATE cdr_summary__store SET cnt = 99")
    assert main(["verify", path]) == 1
    run, _ = site.run("cdr_reprocess", logical_date=None, run_conf={"hours": 60})
    assert run.state == "success"
    assert main(["verify", path]) == 0
