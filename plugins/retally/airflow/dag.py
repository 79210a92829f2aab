"""Builds the DAG of a pipeline file."""

import inspect
import os
import shlex
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAny, BaseOperator, Param, TriggerRule
from airflow.sdk.exceptions import AirflowTimetableInvalid

from retally.airflow.assets import table_asset
from retally.airflow.operators import OPERATORS, PublishOperator
from retally.errors import PipelineError
from retally.pipeline.buckets import timemachine
from retally.pipeline.load import load_pipeline
from retally.pipeline.plan import Pipeline

OUTCOME = "run-outcome"
"""The last task's id. No table's name has a hyphen."""

_DEFAULTS = {
    "catchup": False,
    "max_active_runs": 1,
    "owner": "retally",
    "retries": 3,
    "retry_delay": timedelta(minutes=1),
    "retry_exponential_backoff": 2,
}


def pipeline_dag(path: str | os.PathLike[str]) -> DAG:
    """A task and an Asset for each table, and a task for each published copy.

    A relative path starts at the calling file's folder or, failing that, the working one.
    """
    caller = Path(inspect.stack(context=0)[1].filename)
    beside = caller.parent / path
    pipeline = load_pipeline(beside if beside.exists() else path)
    try:
        with DAG(
            pipeline.name,
            schedule=_schedule(pipeline),
            params={
                "from": _time_param("Also recompute from this time on, such as 2026-01-05 09:00"),
                "to": _time_param("Also recompute up to this time, which is left out"),
            },
            user_defined_macros={"timemachine": timemachine},
            **_arguments(pipeline),
        ) as dag:
            _add_tasks(pipeline)
        dag.validate()
    except AirflowTimetableInvalid as error:
        raise PipelineError(f"{pipeline.path}: schedule: {error}") from None
    except ValueError as error:
        raise PipelineError(f"{pipeline.path}: {error}") from None
    dag.fileloc = str(caller)
    return dag


def _add_tasks(pipeline: Pipeline) -> None:
    """No failure stops what is downstream, which goes on with the rows that did load.

    A run takes its state from its leaves, so one last task follows all the others.
    """
    tasks: dict[str, BaseOperator] = {}
    for table in pipeline.tables.values():
        shared: dict[str, Any] = {
            "pipeline": pipeline.path,
            "table": table.name,
            "trigger_rule": TriggerRule.ALL_DONE,
        }
        asset = table_asset(pipeline.path, table.name)
        task = OPERATORS[table.kind](task_id=table.name, rebuilds=True, outlets=[asset], **shared)
        task.set_upstream([tasks[name] for name in table.inputs])
        tasks[table.name] = task
        for copy in table.copies:
            tasks[copy.name] = PublishOperator(task_id=copy.name, copy=copy.name, **shared)
            tasks[copy.name].set_upstream(task)
    outcome = EmptyOperator(task_id=OUTCOME, trigger_rule=TriggerRule.NONE_FAILED)
    outcome.set_upstream(list(tasks.values()))


def _schedule(pipeline: Pipeline) -> str | AssetAny | None:
    """Any one Asset starts a run. To wait for all would be to wait for a lookup to change."""
    schedule = pipeline.settings.schedule
    if isinstance(schedule, tuple):
        return AssetAny(*(Asset.ref(name=name) for name in schedule)) if schedule else None
    return schedule


def _arguments(pipeline: Pipeline) -> dict[str, Any]:
    """The `dag` mapping over our defaults, parted into the DAG's own and its tasks'."""
    settings = pipeline.settings.dag
    given = {k: v for k, v in msgspec.structs.asdict(settings).items() if v is not None}
    arguments = {
        **_DEFAULTS,
        **given,
        "tags": {"retally", *settings.tags},
        "doc_md": "\n\n".join(filter(None, (settings.doc_md, _runbook(pipeline)))),
    }
    of_dag = inspect.signature(DAG).parameters
    of_tasks = {name: arguments.pop(name) for name in list(arguments) if name not in of_dag}
    return {**arguments, "default_args": of_tasks}


def _time_param(description: str) -> Param:
    return Param(None, type=["null", "string"], description=f"{description} (UTC).")


def _runbook(pipeline: Pipeline) -> str:
    warehouse = pipeline.settings.warehouse
    rows = (f"| `{t.name}` | {t.kind} | {', '.join(t.inputs)} |" for t in pipeline.tables.values())
    return (Path(__file__).with_name("runbook.md").read_text(encoding="utf-8")).format(
        file=Path(pipeline.path).name,
        path=shlex.quote(pipeline.path),
        warehouse=f"Hive (`{warehouse}`)" if warehouse else "embedded DuckDB",
        tables="\n".join(rows),
        outcome=OUTCOME,
    )
