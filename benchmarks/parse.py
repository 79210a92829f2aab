"""Airflow's parse of a folder with many pipelines, each a copy of the call-record example."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import PEERS, Bench, Command, Contender, Race
from retally import paths

PIPELINES = 200


def races(bench: Bench) -> Iterator[Race]:
    count = bench.scaled(PIPELINES)

    def prepare(folder: Path) -> None:
        (folder / "dags").mkdir()
        for number in range(count):
            for suffix in (".py", ".yaml"):
                text = (paths.EXAMPLES / f"cdr{suffix}").read_text()
                file = folder / "dags" / f"cdr_{number}{suffix}"
                file.write_text(text.replace("cdr.yaml", f"cdr_{number}.yaml"))

    def again(folder: Path, _: int) -> Command:
        settings = [f"AIRFLOW_HOME={folder}", "AIRFLOW__CORE__LOAD_EXAMPLES=false"]
        return ["env", *settings, sys.executable, PEERS / "parse_dags.py", folder / "dags", count]

    def first(folder: Path, number: int) -> Command:
        shutil.rmtree(folder / "plans", ignore_errors=True)
        return again(folder, number)

    yield Race(
        "parse",
        f"Parse: {count} pipelines of five tables, with Airflow's start-up",
        [
            Contender("retally", "unchanged files", again, prepare, cached=False),
            Contender("first", "every file new or changed", first, prepare, cached=False),
        ],
        rounds=2,
        seconds=10,
    )
