"""A private Airflow for the whole test run. Airflow reads its settings once, on import."""

import atexit
import os
import shutil
import signal
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import duckdb
import pytest

from retally.warehouse.embedded import database_file

HOME = Path(tempfile.mkdtemp(prefix="retally-airflow-"))
atexit.register(shutil.rmtree, HOME)
for variable in [name for name in os.environ if name.startswith("AIRFLOW__")]:
    del os.environ[variable]
os.environ |= {"AIRFLOW_HOME": str(HOME), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}

TABLES = """
tables:
  hits:
    kind: events
    source: {files: "landing/*.csv"}
    columns: {id: int, ts: timestamp}
    time: ts
    key: [id]
  hourly: {kind: rollup, from: hits, every: 1h, measures: {n: count(*)}}
"""


@pytest.fixture(scope="session")
def metastore():
    from airflow.utils.db import initdb

    initdb()


@pytest.fixture
def dags_folder():
    """Airflow's own, which `dag.test()` parses on each call. It starts empty."""
    folder = HOME / "dags"
    folder.mkdir()
    handler = signal.getsignal(signal.SIGTERM)
    yield folder
    signal.signal(signal.SIGTERM, handler)  # Each task puts in its own.
    shutil.rmtree(folder)


class Site:
    """A small pipeline, `hits` rolled up as `hourly`, in the DAGs folder."""

    def __init__(self, folder):
        self.folder = folder
        self.name = f"site_{uuid4().hex[:8]}"
        self.path = folder / f"{self.name}.yaml"
        self.errors = []

    def write(self, settings="", more_tables=""):
        self.path.write_text(settings + TABLES + more_tables)
        self.path.with_suffix(".py").write_text(
            f"from retally.airflow import pipeline_dag\npipeline_dag({self.path.name!r})\n"
        )
        return self.path

    def land(self, name, *lines):
        file = self.folder / "landing" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text("\n".join(["id,ts", *lines, ""]))
        os.utime(file, (time.time() - 60,) * 2)
        return file

    def run(self, dag_id=None, **options):
        """Gives the run, and its task instances by id."""
        from airflow.dag_processing.dagbag import DagBag

        bag = DagBag(self.folder)
        assert not bag.import_errors
        dag = bag.dags[dag_id or self.name]
        for task in dag.tasks:
            task.on_failure_callback = [lambda given: self.errors.append(str(given["exception"]))]
        run = dag.test(**{"logical_date": datetime.now(UTC)} | options)
        return run, {task.task_id: task for task in run.get_task_instances()}

    def sql(self, statement):
        with duckdb.connect(database_file(self.name)) as connection:
            return connection.execute(statement).fetchall()

    def counts(self):
        return dict(self.sql("SELECT hour(ts), n FROM hourly"))

    def damage(self):
        self.sql("UPDATE hourly__store SET n = 99")


@pytest.fixture
def site(dags_folder):
    return Site(dags_folder)
