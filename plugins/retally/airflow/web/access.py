"""Finds a pipeline from its DAG, for a user who may read that DAG."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.core_api.security import GetUserDep, requires_access_dag
from airflow.models.dag import DagModel
from airflow.models.serialized_dag import SerializedDagModel
from airflow.utils.session import create_session
from fastapi import Depends, HTTPException, Request, status
from sqlalchemy import ColumnElement, select

from retally.airflow import operators
from retally.errors import RetallyError, unknown
from retally.pipeline.load import load_pipeline
from retally.pipeline.plan import Pipeline

TAG = "retally"


def permitted(pipeline: str, request: Request, user: GetUserDep) -> str:
    requires_access_dag("GET", param_dag_id=pipeline)(request, user)
    return pipeline


def visible_pipelines(user: GetUserDep) -> list[str]:
    allowed = get_auth_manager().get_authorized_dag_ids(user=user)
    return sorted(name for name, _ in _files(DagModel.tags.any(name=TAG)) if name in allowed)


def find_pipeline(name: Annotated[str, Depends(permitted)], user: GetUserDep) -> Pipeline:
    if (file := dict(_files(DagModel.dag_id == name)).get(name)) is None:
        raise unknown("pipeline", name, visible_pipelines(user))
    try:
        return load_pipeline(file)
    except RetallyError as error:  # The caller is not at fault.
        raise HTTPException(status.HTTP_500_INTERNAL_SERVER_ERROR, str(error)) from None


PipelineDep = Annotated[Pipeline, Depends(find_pipeline)]


def _files(condition: ColumnElement[bool]) -> Iterator[tuple[str, Path]]:
    """Each DAG's pipeline file, as its tasks were serialised with it, so no DAG code is run.

    Only the DAG that is named after a file stands for it. Leave to read some other DAG that has
    one of its operators does not open its tables.
    """
    query = select(DagModel.dag_id, DagModel.fileloc).where(condition, ~DagModel.is_stale)
    with create_session() as session:
        places = {row.dag_id: row.fileloc for row in session.execute(query)}
        found = SerializedDagModel.get_latest_serialized_dags(dag_ids=list(places), session=session)
        tasks = {each.dag_id: (each.data or {})["dag"]["tasks"] for each in found}
    for name, listed in tasks.items():
        ours = (t["__var"] for t in listed if t["__var"].get("_task_module") == operators.__name__)
        named = (Path(places[name] or "").parent / str(task.get("pipeline")) for task in ours)
        if file := next((path for path in named if path.stem == name), None):
            yield name, file
