"""How the cost of a run grows with history, with runs, with old files and with a file's size."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import Bench, Command, Contender, Goal, Race, call
from benchmarks.workloads import calls
from benchmarks.workloads.calls import HISTORY, ROUNDS, Calls, select_summary
from benchmarks.workloads.contenders import (
    DATABASE,
    deliver,
    embedded_retally,
    exporter,
    retally_run,
)
from retally.clients.connections import from_environment
from retally.pipeline.load import load_pipeline
from retally.runner import Runner

GROWTH = 1.3
RUNS = 1_000
OLD_FILES = 10_000
SMALL_FILES = 2_000
PIPELINE = calls.pipeline(Path("landing"))


def races(bench: Bench) -> Iterator[Race]:
    workload = Calls(bench, "bursts")
    yield _history(workload)
    yield _runs(workload)
    yield _idle(workload)
    yield _sizes(workload)


def _history(workload: Calls) -> Race:
    feed = [workload.file(HISTORY + number) for number in range(ROUNDS + 1)]

    def onto(name: str, hours: int) -> Contender:
        history = workload.before(HISTORY)[-hours:]
        loading = embedded_retally(f"onto {hours} hours", PIPELINE, history, feed, "")
        return replace(loading, name=name, export=None)

    return Race(
        "history",
        "An hourly run, on ten times the history",
        [onto("retally", HISTORY), onto("short", HISTORY // 10)],
        rounds=ROUNDS,
        goals=[Goal(["short"], 1 / GROWTH)],
    )


def _runs(workload: Calls) -> Race:
    """The files are small, so that whatever a run leaves behind is much of the next one's cost."""

    def files() -> list[Path]:
        return _split(workload, hours=2, count=RUNS + ROUNDS + 1)

    def after(name: str, runs: int) -> Contender:
        def prepare(folder: Path) -> None:
            retally_run(folder, PIPELINE)
            history = iter(files())
            with patch.dict(os.environ, RETALLY_HOME=str(folder)):
                for _ in range(runs):
                    deliver(islice(history, RUNS // runs), folder / "landing")
                    Runner(load_pipeline(folder / "bench.yaml"), from_environment).run().check()

        def turn(folder: Path, number: int) -> Command:
            return _loading(folder, [files()[RUNS + number]])

        return Contender(name, f"after {runs:,} runs", turn, prepare, exporter(select_summary()))

    return Race(
        "runs",
        f"One more small file, onto {RUNS:,} such",
        [after("retally", RUNS), after("few", 10)],
        rounds=ROUNDS,
        goals=[Goal(["few"], 1 / GROWTH)],
    )


def _idle(workload: Calls) -> Race:
    def prepare(folder: Path) -> None:
        call(_loading(folder, _split(workload, hours=1, count=OLD_FILES)), folder)

    idle = Contender("retally", "`retally run`", lambda f, _: _loading(f, []), prepare)
    return Race("idle", f"Nothing new, among {OLD_FILES:,} old files", [idle], ROUNDS, seconds=0.5)


def _sizes(workload: Calls) -> Race:
    def first_load(name: str, count: int) -> Contender:
        def turn(folder: Path, _: int) -> Command:
            (folder / DATABASE).unlink(missing_ok=True)
            return _loading(folder, _split(workload, hours=10, count=count))

        about = f"in {count:,} files" if count > 1 else "in one file"
        return Contender(name, about, turn, export=exporter(select_summary()), cached=False)

    return Race(
        "sizes",
        f"A first load of {10 * workload.bench.scaled(calls.ROWS_AN_HOUR):,} calls",
        [first_load("retally", SMALL_FILES), first_load("one-file", 1)],
        rounds=1,
        goals=[Goal(["one-file"], 1 / 3)],
    )


def _loading(folder: Path, files: list[Path]) -> Command:
    deliver(files, folder / "landing")
    return retally_run(folder, PIPELINE)


def _split(workload: Calls, *, hours: int, count: int) -> list[Path]:
    """The calls of some hours, in order, in so many files of equal size."""

    def write(folder: Path) -> None:
        lines = []
        for file in workload.before(HISTORY)[-hours:]:
            header, *rows = file.read_bytes().splitlines(keepends=True)
            lines += rows
        folder.mkdir(exist_ok=True)
        for number in range(count):
            share = lines[len(lines) * number // count : len(lines) * (number + 1) // count]
            (part := folder / f"{number:05}.csv").write_bytes(header + b"".join(share))
            os.utime(part, (0, 0))

    return sorted(workload.bench.data("split", f"{hours}-in-{count}", write).iterdir())
