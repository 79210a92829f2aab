"""Races a feature against hand-written SQL, from the command line and as a DAG."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.harness import RETALLY, Bench, Command, Contender, Goal, Race, call
from benchmarks.workloads.contenders import exporter, retally_run

ROUNDS = 2
SIZES = {"small": 0.01, "large": 1}

_PIPELINE_DAG = "from retally.airflow import pipeline_dag\ndag = pipeline_dag('../bench.yaml')\n"
_SCRIPT_DAG = """
from airflow.sdk import DAG, task
@task
def by_hand():
    import runpy, sys
    sys.argv = {words!r}
    runpy.run_path(sys.argv[0])
with DAG("bench"):
    by_hand()
"""


@dataclass(frozen=True)
class Feature:
    """Its functions are given a contender's folder and the round."""

    name: str
    about: str
    tables: Callable[[Path, int], Mapping[str, object]]
    """Sets up the round for Retally, and gives the pipeline's tables."""
    by_hand: Callable[[Path, int], Command]
    """Sets up the round, and gives a Python script that does the same work."""
    rows: str
    """The query by which the two are compared."""
    verb: str = "run"
    """What is timed. Round 0 is always a run."""


def races_of(bench: Bench, features: Callable[[Bench], Iterator[Feature]]) -> Iterator[Race]:
    for size, share in SIZES.items():
        for feature in features(replace(bench, scale=bench.scale * share)):
            yield _race(bench, feature, size)


def _race(bench: Bench, feature: Feature, size: str) -> Race:
    def retally(folder: Path, number: int) -> Command:
        program, verb, file = retally_run(folder, {"tables": feature.tables(folder, number)})
        return [program, feature.verb if number else verb, file]

    export = exporter(feature.rows)
    ours = Contender("retally", f"`retally {feature.verb}`", retally, export=export, cached=False)
    theirs = Contender("by-hand", "hand-written", feature.by_hand, export=export, cached=False)
    dags = [_as_dag(bench, ours), _as_dag(bench, theirs)] if feature.verb == "run" else []
    return Race(
        f"{feature.name}-{size}",
        f"{feature.name}, {size}: {feature.about}",
        [ours, theirs, *dags],
        rounds=ROUNDS,
        goals=[Goal([theirs.name], 1 / 3)],
    )


def _as_dag(bench: Bench, contender: Contender) -> Contender:
    """Airflow's start-up is slow and steady, so only round 1 is run as a DAG."""
    home = bench.work / "airflow"

    def turn(folder: Path, number: int) -> Command | None:
        if number > 1 or not (command := contender.turn(folder, number)):
            return None
        if number == 0:
            call(command, folder)
            return None
        script = _SCRIPT_DAG.format(words=[str(word) for word in command[1:]])
        (folder / "dags").mkdir(exist_ok=True)
        (folder / "dags/bench.py").write_text(_PIPELINE_DAG if command[0] == RETALLY else script)
        settings = [f"AIRFLOW_HOME={home}", f"AIRFLOW__CORE__DAGS_FOLDER={folder / 'dags'}"]
        airflow = ["env", *settings, "AIRFLOW__CORE__LOAD_EXAMPLES=false"]
        airflow += [sys.executable, "-m", "airflow"]
        if not (home / "airflow.db").exists():
            call([*airflow, "db", "migrate"], folder)
        return [*airflow, "dags", "test", "bench"]

    return Contender(f"{contender.name}-dag", "`airflow dags test`", turn, cached=False)
