"""One more hourly file into a five-minute rollup, on a Hive that can see the work folder.

The peer is the usual recipe: summarise a trailing window into a temporary table, and MERGE that
into a bucketed summary. Its facts are an external table over the staged Parquet files, so it pays
for neither an insert nor de-duplication.
"""

import json
import logging
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from zlib import crc32

from benchmarks.harness import PEERS, Bench, Command, Contender, Goal, Race, call, sql
from benchmarks.workloads import calls
from benchmarks.workloads.calls import ROUNDS, Calls, select_summary, start_of, statements
from benchmarks.workloads.contenders import deliver, execute, retally_run
from retally.clients.connections import from_environment, is_in_environment
from retally.clients.hive import HiveClient
from retally.pipeline.load import load_pipeline
from retally.runner import Runner

CONNECTION = "hiveserver2_default"
SETTINGS = {
    "tez.runtime.io.sort.mb": "256",
    "hive.tez.container.size": "4096",
    "hive.auto.convert.join.noconditionaltask.size": "500000000",
}


def races(bench: Bench) -> Iterator[Race]:
    """Hive's tables cannot be put back cheaply, so a repeat goes on with the next hours."""
    if not is_in_environment(CONNECTION):
        raise SystemExit(f"hive needs AIRFLOW_CONN_{CONNECTION.upper()}: see services/README.md")
    workload, landing = Calls(bench, "scatter"), bench.folder("hive") / "landing"
    if bench.fresh and landing.exists() and (not bench.only or "retally" in bench.only):
        shutil.rmtree(landing)
    first = max(calls.HISTORY, len(list(landing.glob("*.csv"))))
    whole = calls.LATEST_HOURS + 1  # The file's own hour, and those that its rows may be from.
    yield Race(
        "hive",
        f"Rollup on Hive: {workload.describe(first + 1)}",
        [
            _retally(workload, landing, first),
            _recipe("recipe-48h", workload, first, hours=whole, first_round=ROUNDS),
            _recipe("recipe-60m", workload, first, hours=1, first_round=0),
        ],
        rounds=ROUNDS,
        goals=[Goal(["recipe-48h"], 15), Goal(["recipe-60m"], 1, "Aim")],
        tally="sum(cnt)",
        remark=_idle_run,
    )


def _retally(workload: Calls, landing: Path, first: int) -> Contender:
    database = _database(workload.bench, "retally")

    def load(folder: Path, files: list[Path]) -> Command:
        deliver(files, landing)
        on_hive = {"warehouse": CONNECTION, "staging": "staging", "hive_conf": SETTINGS}
        return retally_run(folder, on_hive | {"database": database} | calls.pipeline(landing))

    def prepare(folder: Path) -> None:
        if not landing.exists():
            _execute(f"DROP DATABASE IF EXISTS {database} CASCADE")
        call(load(folder, workload.before(first)), folder)

    return Contender(
        "retally",
        "a whole `retally run`",
        turn=lambda folder, number: load(folder, [workload.file(first + number)]),
        prepare=prepare,
        export=partial(_export, database),
        cached=False,
    )


def _recipe(name: str, workload: Calls, first: int, *, hours: int, first_round: int) -> Contender:
    """Redoes the last `hours`. Its history is right up to `first_round`, where it joins in."""
    database = _database(workload.bench, name)

    def stage(hour: int, file: Path) -> str:
        return statements("hive/stage_calls", files=[workload.file(hour)], file=file)

    def staged(hour: int) -> Path:
        return workload.bench.data(
            "calls-staged", f"{hour:04}.parquet", lambda file: execute(stage(hour, file))
        )

    def prepare(folder: Path) -> None:
        facts, summary = folder / "facts", folder / "summary"
        facts.mkdir()
        summary.mkdir()
        for file in map(staged, range(first + first_round)):
            (facts / file.name).hardlink_to(file)
        execute(statements("hive/stage_summary", facts=facts, file=summary / "rows.parquet"))
        tables = statements("hive/create_recipe", database=database, facts=facts, summary=summary)
        _execute(*_split(tables))

    def turn(folder: Path, number: int) -> Command | None:
        if number < first_round:
            return None
        hour = first + number
        staging = stage(hour, folder / "facts" / f"{hour:04}.parquet")
        recipe = statements("hive/redo_window", database=database, since=start_of(hour + 1 - hours))
        script = [sys.executable, PEERS / "run_hive.py"]
        return [*script, staging, CONNECTION, json.dumps(SETTINGS), *_split(recipe)]

    exact = hours > calls.LATEST_HOURS
    about = "a window that reaches every late row" if exact else "the window as published"
    export = partial(_export, database)
    return Contender(name, about, turn, prepare, export, cached=False, exact=exact)


def _idle_run(folder: Path) -> str:
    """Runs again with nothing new, and has Hive explain each statement that was sent."""
    log, sent = logging.getLogger("retally.sql"), BufferingHandler(sys.maxsize)
    log.setLevel(logging.INFO)
    log.addHandler(sent)
    pipeline = load_pipeline(folder / "bench.yaml")
    Runner(pipeline, from_environment).refresh(list(pipeline.tables)).check()
    log.removeHandler(sent)
    with _hive() as hive:

        def starts_job(statement: str) -> bool:
            return any("Map 1" in line for (line,) in hive.query(f"EXPLAIN {statement}").rows)

        if not sent.buffer or not starts_job("SELECT n FROM (SELECT rand() AS n) one GROUP BY n"):
            raise SystemExit("cannot tell which statements start a job on this Hive")
        jobs = sum(starts_job(record.getMessage()) for record in sent.buffer)
    verdict = "**missed**" if jobs else "met"
    counts = f"{len(sent.buffer)} statements, {jobs} with a Tez stage"
    return f"Goal, a run with nothing new starts no Hive job: {verdict} ({counts})"


def _export(database: str, folder: Path, file: Path) -> None:
    exported, query = folder / "exported", select_summary(f"{database}.cdr_summary")
    _execute(sql("hive/export_rows", query=query, folder=exported))
    execute(statements("hive/gather_rows", folder=exported, file=file))


def _database(bench: Bench, contender: str) -> str:
    """Each work folder and scale has databases of its own."""
    return f"bench_{crc32(bytes(bench.folder())):08x}_{contender.replace('-', '_')}"


def _split(script: str) -> list[str]:
    """Hive takes one statement at a time. In our templates each ends its line."""
    return script.split(";\n")


def _execute(*script: str) -> None:
    with _hive() as hive:
        for statement in script:
            hive.execute(statement)


def _hive() -> HiveClient:
    return HiveClient(from_environment(CONNECTION), SETTINGS)
