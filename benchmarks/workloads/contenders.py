"""Contenders, and parts of them, that more than one benchmark has."""

import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import duckdb
import yaml

from benchmarks.harness import PEERS, RETALLY, Command, Contender, call, sql

DATABASE = "bench.duckdb"


def deliver(files: Iterable[Path], landing: Path) -> None:
    landing.mkdir(parents=True, exist_ok=True)
    for file in files:
        if not (landing / file.name).is_symlink():
            (landing / file.name).symlink_to(file)


def retally_run(folder: Path, pipeline: Mapping[str, object]) -> Command:
    (folder / "bench.yaml").write_text(yaml.safe_dump(dict(pipeline), sort_keys=False))
    return [RETALLY, "run", "bench.yaml"]


def embedded_retally(
    about: str, pipeline: Mapping[str, object], history: list[Path], feed: list[Path], rows: str
) -> Contender:
    """Runs a pipeline whose files land in landing/. `feed` has the file of each round."""

    def load(folder: Path, files: list[Path]) -> Command:
        deliver(files, folder / "landing")
        return retally_run(folder, pipeline)

    return Contender(
        "retally",
        about,
        turn=lambda folder, number: load(folder, [feed[number]]),
        prepare=lambda folder: call(load(folder, history), folder),
        export=exporter(rows),
    )


def parsing_only(columns: Mapping[str, str], feed: list[Path]) -> Contender:
    def turn(folder: Path, number: int) -> Command:
        return in_duckdb(sql("parse_file", files=[feed[number]], columns=columns), ":memory:")

    return Contender("parse", "parsing the file only", turn)


def in_duckdb(statements: str, database: str = DATABASE) -> Command:
    return [sys.executable, PEERS / "run_duckdb.py", database, statements]


def exporter(query: str) -> Callable[[Path, Path], None]:
    def export(folder: Path, file: Path) -> None:
        with duckdb.connect(folder / DATABASE, read_only=True) as engine:
            engine.sql(query).write_parquet(str(file))

    return export


def execute(statements: str) -> None:
    with duckdb.connect() as engine:
        engine.execute(statements)
