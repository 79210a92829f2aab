"""One more hourly file into a five-minute rollup, on DuckDB."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import PEERS, Bench, Command, Contender, Goal, Race, call
from benchmarks.workloads import calls
from benchmarks.workloads.calls import HISTORY, Calls, select_summary, start_of, statements
from benchmarks.workloads.contenders import (
    DATABASE,
    embedded_retally,
    exporter,
    in_duckdb,
    parsing_only,
)


def races(bench: Bench) -> Iterator[Race]:
    for lateness in ("bursts", "scatter"):
        yield _race(Calls(bench, lateness))


def _race(workload: Calls) -> Race:
    feed = [workload.file(HISTORY + number) for number in range(calls.ROUNDS + 1)]
    pipeline, history = calls.pipeline(Path("landing")), workload.before(HISTORY)
    return Race(
        f"rollup-{workload.lateness}",
        f"Rollup: {workload.describe(HISTORY + 1)}",
        [
            embedded_retally("a whole `retally run`", pipeline, history, feed, select_summary()),
            _sqlmesh(workload),
            _by_hand("fold", "hand-written, with de-duplication", "fold_file", workload),
            _by_hand("window", "the last 60 minutes again", "redo_window", workload, exact=False),
            parsing_only(calls.COLUMNS, feed),
        ],
        rounds=calls.ROUNDS,
        goals=[Goal(["sqlmesh"], 4), Goal(["sqlmesh"], 6, "Aim")],
        memory_mb=600,
        tally="sum(cnt)",
    )


def _sqlmesh(workload: Calls) -> Contender:
    def load(action: str, files: list[Path], hours: int) -> Command:
        script = [workload.bench.python("sqlmesh"), PEERS / "run_sqlmesh.py", DATABASE]
        return [*script, statements("rollup/load_calls", files=files), action, start_of(hours)]

    def prepare(folder: Path) -> None:
        model = statements("rollup/define_model", start=calls.START, lookback=calls.LATEST_HOURS)
        (folder / "models").mkdir()
        (folder / "models" / "cdr_summary.sql").write_text(model)
        call(load("plan", workload.before(HISTORY), HISTORY), folder)

    def turn(folder: Path, number: int) -> Command:
        return load("run", [workload.file(HISTORY + number)], HISTORY + number + 1)

    about = f"{calls.LATEST_HOURS}-hour lookback, no de-duplication"
    return Contender(
        "sqlmesh", about, turn, prepare, exporter(select_summary("reports.cdr_summary"))
    )


def _by_hand(
    name: str, about: str, template: str, workload: Calls, *, exact: bool = True
) -> Contender:
    def prepare(folder: Path) -> None:
        call(in_duckdb(statements("rollup/load_history", files=workload.before(HISTORY))), folder)

    def turn(folder: Path, number: int) -> Command:
        hour = HISTORY + number
        files = [workload.file(hour)]
        return in_duckdb(statements(f"rollup/{template}", files=files, since=start_of(hour)))

    return Contender(name, about, turn, prepare, exporter(select_summary()), exact=exact)
