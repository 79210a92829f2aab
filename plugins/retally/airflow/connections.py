"""Finds a connection wherever Airflow keeps it: environment, secrets back end or metastore."""

import sys
from typing import Any

from airflow.sdk.exceptions import AirflowNotFoundException
from airflow.sdk.log import mask_secret

from retally.clients.connections import Connection
from retally.errors import PipelineError


def from_airflow(conn_id: str) -> Connection:
    """Works in a task, in the API server and on the command line."""
    try:
        found = _find(conn_id)
    except AirflowNotFoundException:
        raise PipelineError(
            f"connection '{conn_id}' is not defined: add it to Airflow, or set "
            f"AIRFLOW_CONN_{conn_id.upper()}"
        ) from None
    extra = found.extra_dejson
    mask_secret(extra)  # Only the values whose names mark them as secret.
    if found.password:
        mask_secret(found.password)
    return Connection(
        id=conn_id,
        type=found.conn_type or "",
        host=found.host or None,
        port=int(found.port) if found.port else None,
        login=found.login or None,
        password=found.password or None,
        schema=found.schema or None,
        extra=extra,
    )


def _find(conn_id: str) -> Any:
    """A task must ask its supervisor. Anywhere else, the SDK would leave out the metastore."""
    if getattr(sys.modules.get("airflow.sdk.execution_time.task_runner"), "SUPERVISOR_COMMS", None):
        from airflow.sdk import Connection as InTask

        return InTask.get(conn_id)
    from airflow.models import Connection as Stored

    return Stored.get_connection_from_secrets(conn_id)  # noqa: AIR311
