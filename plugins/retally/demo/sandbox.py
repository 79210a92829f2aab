"""A private Airflow that runs DAGs with no scheduler or server, in a process of its own."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retally.errors import ServiceError

if TYPE_CHECKING:
    from airflow.dag_processing.dagbag import DagBag

_NOT_SETTINGS = ("AIRFLOW_CONN_", "AIRFLOW_VAR_")


def private_environment(folder: Path) -> dict[str, str]:
    """This process's environment, with Airflow's and Retally's settings swapped for `folder`'s."""
    return {
        **{
            name: value
            for name, value in os.environ.items()
            if not name.startswith("AIRFLOW") or name.startswith(_NOT_SETTINGS)
        },
        "AIRFLOW_HOME": str(folder / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(folder / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "RETALLY_HOME": str(folder / "warehouse"),
    }


@contextmanager
def sandbox(folder: Path) -> Iterator[Callable[[str, datetime], None]]:
    """Gives a function that runs one of the DAGs in `folder`/dags, for a logical date."""
    log = folder / "airflow.log"
    with ProcessPoolExecutor(1, get_context("spawn"), _enter, (folder, log)) as pool:
        pool.submit(_start)  # Airflow starts while the caller writes its data.

        def run(dag_id: str, logical_date: datetime) -> None:
            try:
                pool.submit(_run, dag_id, logical_date).result()
            except Exception as error:
                hint = "`retally demo --keep FOLDER` keeps Airflow's log"
                raise ServiceError(f"{dag_id}: {error}\n{hint}") from None

        yield run


def _enter(folder: Path, log: Path) -> None:
    """Airflow reads its settings, and binds its logs to the standard streams, on import."""
    with log.open("w") as stream:
        for standard in (sys.stdout, sys.stderr):
            os.dup2(stream.fileno(), standard.fileno())
    environment = private_environment(folder)
    os.environ.clear()
    os.environ.update(environment)


def _start() -> None:
    _dags()


def _run(dag_id: str, logical_date: datetime) -> None:
    """`dag.test()` tells only of states, so a callback collects the causes."""
    dag: Any = _dags().dags[dag_id]
    causes: list[str] = []
    for task in dag.tasks:
        task.retries = 0
        task.on_failure_callback = [lambda context: causes.append(str(context.get("exception")))]
    if dag.test(logical_date=logical_date.replace(tzinfo=UTC)).state != "success":
        raise ServiceError("\n".join(causes) or "the run failed")


@cache
def _dags() -> DagBag:
    from airflow.dag_processing.dagbag import DagBag
    from airflow.utils.db import initdb

    initdb()
    bag = DagBag()
    if bag.import_errors:
        raise ServiceError("\n".join(bag.import_errors.values()))
    return bag
