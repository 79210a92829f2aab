"""The races of `features` and `stores` as DAGs, each from its trigger to its end.

Airflow is that of `retally up`. The hand-written script is the only task of its DAG.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import httpx
import yaml

from benchmarks import features, stores
from benchmarks.harness import PEERS, RETALLY, Bench, Command, Contender, Race, call
from benchmarks.workloads.airflow import log_in, patiently
from benchmarks.workloads.contenders import in_duckdb
from retally.demo.server import Server

_PIPELINE_DAG = """
import os
from retally.airflow import pipeline_dag
os.environ["RETALLY_HOME"] = {folder!r}
dag = pipeline_dag({file!r})
"""
_SCRIPT_DAG = """
from airflow.sdk import DAG, task
@task
def by_hand():
    import contextlib, runpy, sys
    sys.argv = {words!r}
    with contextlib.chdir({folder!r}):
        runpy.run_path(sys.argv[0])
with DAG({name!r}):
    by_hand()
"""
_PARAMS = {"run": {}, "rebuild": {"from": "2000-01-01"}}


class _Airflow(Server):
    def __init__(self, folder: Path) -> None:
        shutil.rmtree(folder)
        self._dags, self._numbers = folder / "dags", count()
        self._dags.mkdir(parents=True)
        super().__init__(folder, self._dags, folder / "warehouse", port=0)

    def trigger_for(self, command: Command, folder: Path) -> Command:
        """Writes a DAG that does what `command` does, and gives the process that runs it."""
        name, words = f"bench_{next(self._numbers)}", [str(word) for word in command[1:]]
        params = {}
        if command[0] == RETALLY:
            verb, original = words
            pipeline, params = yaml.safe_load((folder / original).read_text()), _PARAMS[verb]
            pipeline |= {"database": "bench", "schedule": None, "dag": {"retries": 0}}
            (file := folder / f"{name}.yaml").write_text(yaml.safe_dump(pipeline, sort_keys=False))
            text = _PIPELINE_DAG.format(folder=str(folder), file=str(file))
        else:
            text = _SCRIPT_DAG.format(folder=str(folder), name=name, words=words)
        (self._dags / f"{name}.py").write_text(text)
        _await_dag(url := f"{self.url}/api/v2/dags/{name}")
        return [sys.executable, "-I", "-S", PEERS / "run_dag.py", url, json.dumps(params)]

    def warm_up(self, folder: Path) -> None:
        """The first task waits for a worker to start, which no contender should pay for."""
        call(self.trigger_for(in_duckdb("SELECT 1", ":memory:"), folder), folder)

    def _settings(self, dags: Path) -> dict[str, str]:
        """A new file is parsed at once, and then not again beside a timed run."""
        return super()._settings(dags) | {
            "AIRFLOW__DAG_PROCESSOR__REFRESH_INTERVAL": "1",
            "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "86400",
        }


def races(bench: Bench) -> Iterator[Race]:
    airflow = _Airflow(bench.folder("airflow"))
    with airflow.running(lambda: None):
        log_in(airflow.url, airflow.password)
        airflow.warm_up(bench.folder("airflow"))
        for race in chain(features.races(bench), stores.races(bench)):
            if not race.name.startswith("verify"):  # No DAG does that.
                contenders = [_as_dag(airflow, each) for each in race.contenders]
                yield replace(race, title=f"DAG: {race.title}", contenders=contenders)


def _as_dag(airflow: _Airflow, contender: Contender) -> Contender:
    def turn(folder: Path, number: int) -> Command | None:
        command = contender.turn(folder, number)
        if command and not number:
            call(command, folder)
        return airflow.trigger_for(command, folder) if command and number else None

    return replace(contender, turn=turn)


@patiently
def _await_dag(url: str) -> None:
    token = {"Authorization": f"Bearer {os.environ['BENCH_TOKEN']}"}
    httpx.get(url, headers=token, trust_env=False).raise_for_status()
