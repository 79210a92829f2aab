"""Prepares contenders, times them in turns, and compares the rows that they end with."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.harness.bench import Bench, Command, call, say, sql


@dataclass(frozen=True)
class Contender:
    """One way to do the job. Each of its functions is given the contender's own folder."""

    name: str
    about: str
    turn: Callable[[Path, int], Command | None]
    """Sets up a round, untimed, and returns the process to time, or None to sit it out."""
    prepare: Callable[[Path], object] = lambda folder: None
    """Builds the history that round 0 starts from."""
    export: Callable[[Path, Path], object] | None = None
    """Writes its final rows to a Parquet file, with the same columns as the others'."""
    cached: bool = True
    """Whether the folder holds all its history, so that a copy can stand in for `prepare`."""
    exact: bool = True
    """Whether other rows than Retally's are a fault."""


@dataclass(frozen=True)
class Goal:
    """Retally is to be `times` as fast as the fastest of `peers`. Below 1, it may be slower."""

    peers: Sequence[str]
    times: float
    label: str = "Goal"


@dataclass(frozen=True)
class Race:
    name: str
    title: str
    contenders: Sequence[Contender]
    """Retally comes first, named `retally`."""
    rounds: int
    """How many are timed, from 1. Round 0 comes before them, and warms the caches."""
    goals: Sequence[Goal] = ()
    memory_mb: int | None = None
    seconds: float | None = None
    tally: str = "count(*)"
    """Counts, over exported rows, what a contender may have lost."""
    remark: Callable[[Path], str] | None = None
    """One more finding, from Retally's folder after the last round."""


@dataclass
class Result:
    contender: Contender
    folder: Path
    times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    peak_mb: float = 0
    differing: int | None = None
    lost: int = 0

    @property
    def seconds(self) -> float:
        return median(self.times)

    @property
    def is_wrong(self) -> bool:
        return self.contender.exact and bool(self.differing)


def run(race: Race, bench: Bench) -> list[Result]:
    chosen = [each for each in race.contenders if not bench.only or each.name in bench.only]
    if not chosen:
        say(f"{race.name} has only {', '.join(each.name for each in race.contenders)}")
    results = [Result(each, _prepare(race, each, bench)) for each in chosen]
    if bench.prepare_only:
        return []
    for number in range(race.rounds + 1):
        for result in results:
            _take_turn(result, number)
    if len(results) > 1 and chosen[0] is race.contenders[0]:
        _compare(race, [result for result in results if result.contender.export])
    return results


def _prepare(race: Race, contender: Contender, bench: Bench) -> Path:
    """A history is built where it will run, as tools remember their paths, and then put aside."""
    folder = bench.folder(race.name, contender.name)
    history = folder.with_name(f"{folder.name}.history")
    if bench.fresh and history.exists():
        shutil.rmtree(history)
    if not history.exists():
        say(f"preparing {race.name}: {contender.name}")
        shutil.rmtree(folder)
        folder.mkdir()
        contender.prepare(folder)
        if contender.cached:
            folder.rename(history)
    if history.exists() and not bench.prepare_only:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(history, folder, symlinks=True)
    return folder


def _take_turn(result: Result, number: int) -> None:
    if command := result.contender.turn(result.folder, number):
        os.sync()  # Nobody pays for writing out another's pages.
        stopwatch = [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py")]
        seconds, cpu, peak = map(float, call([*stopwatch, *command], result.folder).split())
        say(f"round {number}: {result.contender.name} {seconds:.2f} s, {peak / 1e6:.0f} MB")
        if number:
            result.times.append(seconds)
            result.cpu_times.append(cpu)
            result.peak_mb = max(result.peak_mb, peak / 1e6)


def _compare(race: Race, results: Sequence[Result]) -> None:
    files = [result.folder / "rows.parquet" for result in results]
    for result, file in zip(results, files, strict=True):
        assert result.contender.export
        result.contender.export(result.folder, file)
        with duckdb.connect() as engine:
            query = sql("compare_rows", ours=files[0], theirs=file, tally=race.tally)
            [(ours, result.differing, result.lost)] = engine.execute(query).fetchall()
        if not ours:
            raise SystemExit(f"{race.name}: Retally ended with no rows")
