"""Races a feature against hand-written SQL."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.harness import Bench, Command, Contender, Goal, Race
from benchmarks.workloads.contenders import exporter, retally_run

ROUNDS = 2
SIZES = {"small": 0.01, "large": 1}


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
            yield _race(feature, size)


def _race(feature: Feature, size: str) -> Race:
    def retally(folder: Path, number: int) -> Command:
        program, verb, file = retally_run(folder, {"tables": feature.tables(folder, number)})
        return [program, feature.verb if number else verb, file]

    export = exporter(feature.rows)
    ours = Contender("retally", f"`retally {feature.verb}`", retally, export=export, cached=False)
    theirs = Contender("by-hand", "hand-written", feature.by_hand, export=export, cached=False)
    return Race(
        f"{feature.name}-{size}",
        f"{feature.name}, {size}: {feature.about}",
        [ours, theirs],
        rounds=ROUNDS,
        goals=[Goal([theirs.name], 1 / 3)],
    )
