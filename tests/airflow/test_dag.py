"""What the pipeline file says about its DAG."""

from datetime import UTC, datetime, timedelta

import pytest

from retally.airflow import pipeline_dag
from retally.errors import PipelineError


def test_it_is_hourly_by_default(site):
    assert pipeline_dag(site.write()).timetable.expression in ("@hourly", "0 * * * *")


@pytest.mark.parametrize("schedule", ["null", "[]"])
def test_no_schedule(site, schedule):
    assert not pipeline_dag(site.write(f"schedule: {schedule}")).timetable.can_be_scheduled


def test_any_one_asset_starts_a_run(site):
    condition = pipeline_dag(site.write("schedule: [a.x, b.y]")).timetable.asset_condition
    assert type(condition).__name__ == "AssetAny"
    assert [asset.name for asset in condition.objects] == ["a.x", "b.y"]


def test_the_dag_mapping_reaches_the_dag_and_its_tasks(site):
    settings = """
dag:
  owner: billing
  tags: money
  retries: 0
  retry_delay: 5m
  queue: slow
  start_date: 2026-01-05
  dagrun_timeout: 2h
  doc_md: Ask the {billing} team.
"""
    for _ in ("compiled", "cached"):
        dag = pipeline_dag(site.write(settings))
        task = dag.get_task("hourly")
        assert (task.owner, task.retries, task.retry_delay) == ("billing", 0, timedelta(minutes=5))
        assert task.queue == "slow"
        assert dag.tags == {"retally", "money"}
        assert dag.start_date == datetime(2026, 1, 5, tzinfo=UTC)
        assert dag.dagrun_timeout == timedelta(hours=2)
        assert dag.doc_md.startswith("Ask the {billing} team.")
        assert "| `hourly` | rollup | hits |" in dag.doc_md


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("dag: {retrys: 2}", "dag: unknown key 'retrys'; the nearest is 'retries'"),
        ("dag: {retries: -1}", "retries"),
        ("dag: {retry_delay: 1mo}", "retry_delay: must be in"),
        ("dag: {catchup: true}", "start_date"),
        ("schedule: hourly", "schedule"),
    ],
)
def test_a_wrong_setting_names_the_file_and_the_key(site, settings, message):
    with pytest.raises(PipelineError, match=message) as raised:
        pipeline_dag(site.write(settings))
    assert site.path.name in str(raised.value)
