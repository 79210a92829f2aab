"""A pipeline in a scratch folder, run in this process."""

import os
import time
import uuid
from contextlib import contextmanager

import pytest
import yaml

from retally.clients.connections import from_environment
from retally.pipeline.buckets import Interval
from retally.pipeline.load import load_pipeline
from retally.query.select import translate
from retally.query.status import status
from retally.query.verify import verify
from retally.runner import Runner
from retally.warehouse.connect import open_warehouse

long_on_hive = pytest.mark.parametrize(
    "project",
    ["duckdb", pytest.param("hive", marks=[pytest.mark.service, pytest.mark.long])],
    indirect=True,
)


class Project:
    def __init__(self, folder, engine="duckdb"):
        self.folder = folder
        self.engine = engine
        self.path = folder / f"p_{uuid.uuid4().hex[:12]}.yaml"
        self.settings = {}
        if engine == "hive":
            self.settings = {"warehouse": "hiveserver2_default", "staging": str(folder / "staging")}

    def define(self, **tables):
        self.path.write_text(yaml.safe_dump(self.settings | {"tables": tables}, sort_keys=False))

    def write(self, name, *lines):
        """Writes a file that has had time to settle."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        os.utime(path, (time.time() - 300,) * 2)

    def remove(self, name):
        (self.folder / name).unlink()

    @property
    def pipeline(self):
        return load_pipeline(self.path)

    @property
    def runner(self):
        return Runner(self.pipeline, from_environment)

    def run(self, *, check=True):
        outcome = self.runner.run()
        if check:
            outcome.check()
        return outcome

    def rebuild(self, *tables, start=None, end=None):
        outcome = self.runner.rebuild(Interval(start, end), tables or self.pipeline.tables)
        outcome.check()
        return outcome

    def rows(self, query):
        with self.warehouse() as warehouse:
            return list(warehouse.query(translate(self.pipeline, query)).rows)

    def verify(self):
        """The findings, of which a sound pipeline has none."""
        return verify(self.pipeline, from_environment)

    def status(self):
        with self.warehouse() as warehouse:
            return status(warehouse, self.pipeline)

    def execute(self, *statements):
        """Runs the engine's own SQL behind Retally's back. `{db}` names the pipeline's database."""
        with self.warehouse(write=True) as warehouse:
            for statement in statements:
                warehouse.execute(statement.replace("{db}", self.pipeline.database))

    @contextmanager
    def warehouse(self, *, write=False):
        with open_warehouse(self.pipeline, from_environment, write=write) as warehouse:
            yield warehouse

    def close(self):
        if self.engine == "hive" and self.path.exists():
            from retally.clients.hive import HiveClient

            with HiveClient(from_environment("hiveserver2_default")) as client:
                client.execute(f"DROP DATABASE IF EXISTS {self.path.stem} CASCADE")
