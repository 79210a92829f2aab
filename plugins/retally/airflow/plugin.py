"""The Airflow plugin. Every Airflow process loads it, so it imports little."""

from airflow.plugins_manager import AirflowPlugin

from retally.pipeline.buckets import timemachine


class RetallyPlugin(AirflowPlugin):
    name = "retally"
    macros = [timemachine]  # noqa: RUF012 (Airflow declares the attribute)
