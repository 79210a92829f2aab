"""Operators and ranges, without a DAG run."""

from datetime import UTC, datetime, timedelta, timezone
from types import SimpleNamespace

import pytest
from airflow.sdk import DAG
from airflow.sdk.exceptions import AirflowFailException

from retally.airflow import (
    PublishOperator,
    ReplayOperator,
    ReprocessOperator,
    RollupOperator,
    StageOperator,
    ranges,
)
from retally.errors import PipelineError
from retally.pipeline.buckets import Interval


def execute(operator, site, table, **arguments):
    return operator(task_id="task", pipeline=site.path, table=table, **arguments).execute({})


@pytest.mark.parametrize(
    ("operator", "table", "message"),
    [
        (StageOperator, "hourly", "takes a RollupOperator, not a StageOperator"),
        (ReplayOperator, "hits", "takes a StageOperator, not a ReplayOperator"),
        (RollupOperator, "hourli", "the nearest is 'hourly'"),
        (PublishOperator, "hourly", "has no `publish`"),
    ],
)
def test_a_wrong_table_fails_for_good(site, operator, table, message):
    site.write()
    with pytest.raises(AirflowFailException, match=message):
        execute(operator, site, table)


@pytest.mark.parametrize(
    ("arguments", "repaired"),
    [
        ({"start": "2026-01-05 09:30", "end": "2026-01-05 10:00"}, {9}),
        ({"start": datetime(2026, 1, 5, 12, tzinfo=timezone(timedelta(hours=2)))}, {10, 11}),
        ({"end": "2026-01-05 10:05", "minutes": "5", "buckets": "12"}, {9, 10}),
        ({"minutes": 60, "buckets": 1}, set()),
    ],
)
def test_reprocessing_repairs_its_range_and_what_is_downstream(site, arguments, repaired):
    site.write()
    site.land("a.csv", *(f"{hour},2026-01-05 {hour:02}:10:00" for hour in range(8, 12)))
    assert execute(StageOperator, site, "hits")["hits"]["loaded"] == 4
    execute(RollupOperator, site, "hourly")
    site.damage()
    execute(ReprocessOperator, site, "hits", **arguments)
    assert site.counts() == {hour: 1 if hour in repaired else 99 for hour in range(8, 12)}


@pytest.mark.parametrize(
    "arguments", [{}, {"minutes": 5}, {"start": "2026-01-05", "minutes": 5, "buckets": 1}]
)
def test_reprocessing_takes_a_range_or_a_window(arguments):
    with pytest.raises(PipelineError, match="either a range"):
        ReprocessOperator(task_id="task", pipeline="p.yaml", table="t", **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": "yesterday"}, "is not a time"),
        ({"start": "2026-01-06", "end": "2026-01-05"}, "is empty"),
        ({"start": "", "end": ""}, "both blank"),
        ({"minutes": "0", "buckets": 1}, "minutes must be"),
        ({"minutes": 5, "buckets": -1}, "buckets must be"),
    ],
)
def test_a_bad_range_fails_for_good(site, arguments, message):
    site.write()
    with pytest.raises(AirflowFailException, match=message):
        execute(ReprocessOperator, site, "hourly", **arguments)


@pytest.mark.parametrize(
    ("schedule", "start", "end"),
    [
        ("@hourly", datetime(2026, 1, 5, 9), datetime(2026, 1, 5, 10)),
        ("@monthly", datetime(2026, 2, 1), datetime(2026, 3, 1)),
        ("0 6 * * 1-5", datetime(2026, 1, 9, 6), datetime(2026, 1, 12, 6)),
    ],
)
def test_a_backfills_period_runs_to_the_next_tick(schedule, start, end):
    at = start.replace(tzinfo=UTC)
    run = SimpleNamespace(
        run_type="backfill", logical_date=at, data_interval_start=at, data_interval_end=at
    )
    context = {"params": {}, "dag_run": run}
    assert ranges.requested(DAG("dag", schedule=schedule), context) == Interval(start, end)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("AIRFLOW__CORE__EXECUTOR", "CeleryExecutor"),
        ("AIRFLOW__CORE__EXECUTOR", "LocalExecutor,KubernetesExecutor"),
        ("AIRFLOW_IS_K8S_EXECUTOR_POD", "True"),
    ],
)
def test_embedded_tables_on_several_machines_need_a_home(site, monkeypatch, variable, value):
    site.write()
    monkeypatch.setenv(variable, value)
    assert "hits" in execute(StageOperator, site, "hits")
    monkeypatch.setattr("retally.paths.home", lambda: site.folder / "default")
    monkeypatch.delenv("RETALLY_HOME")
    with pytest.raises(AirflowFailException, match="Set RETALLY_HOME"):
        execute(StageOperator, site, "hits")
