"""Retally in Airflow: a DAG from a pipeline file, and the parts for hand-written DAGs.

Names load on first use, as Airflow imports this package while it is itself still starting.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retally.airflow.assets import table_asset as table_asset
    from retally.airflow.dag import pipeline_dag as pipeline_dag
    from retally.airflow.hooks.phoenix import PhoenixHook as PhoenixHook
    from retally.airflow.operators import PublishOperator as PublishOperator
    from retally.airflow.operators import ReplayOperator as ReplayOperator
    from retally.airflow.operators import ReprocessOperator as ReprocessOperator
    from retally.airflow.operators import RollupOperator as RollupOperator
    from retally.airflow.operators import StageOperator as StageOperator
    from retally.airflow.operators import ViewOperator as ViewOperator
    from retally.pipeline.buckets import timemachine as timemachine

_HOMES = {
    "pipeline_dag": "airflow.dag",
    "table_asset": "airflow.assets",
    "StageOperator": "airflow.operators",
    "ReplayOperator": "airflow.operators",
    "RollupOperator": "airflow.operators",
    "ViewOperator": "airflow.operators",
    "ReprocessOperator": "airflow.operators",
    "PublishOperator": "airflow.operators",
    "HBaseHook": "airflow.hooks.hbase",
    "PhoenixHook": "airflow.hooks.phoenix",
    "timemachine": "pipeline.buckets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"retally.{_HOMES[name]}"), name)
