"""A file of operations onto a table's current state, on DuckDB."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import PEERS, Bench, Command, Contender, Goal, Race, call, sql
from benchmarks.workloads.contenders import (
    DATABASE,
    embedded_retally,
    execute,
    exporter,
    in_duckdb,
    parsing_only,
)

USERS = 5_000_000
OPERATIONS = 1_000_000
ROUNDS = 3
STRATEGIES = ("delete-insert", "upsert")

COLUMNS = {
    "user_id": "bigint",
    "first_name": "string",
    "last_name": "string",
    "last_login_time": "timestamp",
    "logins": "int",
}
FIELDS = {"row_id": "bigint", "op": "string", "op_timestamp": "timestamp"} | COLUMNS
TABLE = {
    "kind": "changes",
    "source": {"files": "landing/*.csv"},
    "columns": COLUMNS,
    "key": ["user_id"],
}


def operations(bench: Bench, users: int, first: int, rows: int) -> Path:
    def write(file: Path) -> None:
        execute(sql("changes/generate_operations", file=file, users=users, first=first, rows=rows))

    return bench.data("operations", f"{users}-{first:012}.csv", write)


def races(bench: Bench) -> Iterator[Race]:
    users, count = bench.scaled(USERS), bench.scaled(OPERATIONS)
    history = operations(bench, users, 0, users)
    feed = [operations(bench, users, users + n * count, count) for n in range(ROUNDS + 1)]

    def peer(name: str, about: str, table: str, load: Callable[[Path], Command]) -> Contender:
        return Contender(
            name,
            about,
            turn=lambda folder, number: load(feed[number]),
            prepare=lambda folder: call(load(history), folder),
            export=exporter(select(table)),
        )

    def dlt(strategy: str) -> Contender:
        def load(file: Path) -> Command:
            script = [bench.python("dlt"), PEERS / "run_dlt.py"]
            return [*script, DATABASE, strategy, json.dumps(FIELDS), file]

        # An upsert stores the delete of a key that it lacks, with its flag.
        live = "state.users WHERE NOT deleted"
        return peer(f"dlt-{strategy}", "Arrow path, no log kept, needs order", live, load)

    about = "a whole `retally run`, log kept"
    merges = [dlt(strategy) for strategy in STRATEGIES]
    rivals = [merge.name for merge in merges]
    yield Race(
        "changes",
        f"Changes: {count:,} operations onto {users:,} rows",
        [
            embedded_retally(about, {"tables": {"users": TABLE}}, [history], feed, select("users")),
            *merges,
            peer("guarded", "hand-written, no log kept", "users", _guarded),
            peer("logged", "hand-written, log kept", "users", partial(_guarded, logged=True)),
            parsing_only(FIELDS, feed),
        ],
        rounds=ROUNDS,
        goals=[Goal(rivals, 1.5), Goal(rivals, 2, "Aim")],
        memory_mb=1000,
    )


def _guarded(file: Path, *, logged: bool = False) -> Command:
    return in_duckdb(sql("changes/apply_operations", files=[file], columns=FIELDS, logged=logged))


def select(table: str) -> str:
    return f"SELECT {', '.join(COLUMNS)} FROM {table}"
