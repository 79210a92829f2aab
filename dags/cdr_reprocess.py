"""### Recompute recent call summaries by hand

A hand-written DAG over the `cdr` pipeline. Late rows never need it, as `cdr` takes them in by
itself. Trigger it to repair a summary that `retally verify` finds damaged.

It loads new calls, recomputes the trailing hour as twelve five-minute buckets, and then the
`hours` whole hours before the present one. Every task is safe to clear.
"""

from datetime import timedelta

from airflow.sdk import DAG, Param, chain

from retally.airflow import ReprocessOperator, RollupOperator, StageOperator, timemachine

with DAG(
    "cdr_reprocess",
    description="Recomputes recent call summaries, with operators and the timemachine macro",
    doc_md=__doc__,
    schedule=None,
    catchup=False,
    max_active_runs=1,
    tags={"retally", "example"},
    params={"hours": Param(24, type="integer", minimum=1)},
    user_defined_macros={"timemachine": timemachine},
    default_args={
        "pipeline": "cdr.yaml",
        "owner": "retally",
        "retries": 3,
        "retry_delay": timedelta(minutes=1),
    },
):
    chain(
        StageOperator(task_id="stage_calls", table="cdr_fact"),
        RollupOperator(task_id="summarise", table="cdr_summary"),
        ReprocessOperator(task_id="trailing_hour", table="cdr_summary", minutes=5, buckets=12),
        ReprocessOperator(
            task_id="earlier_hours",
            table="cdr_summary",
            # A triggered run may have no logical date, but always has run_after.
            start="{{ timemachine(dag_run.run_after, 60, -params.hours) }}",
            end="{{ timemachine(dag_run.run_after, 60, 0) }}",
        ),
    )
