"""Each polled source and each target, from empty, against a hand-written script."""

import sys
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

from benchmarks.harness import PEERS, RETALLY, Bench, Command, Race, call, sql
from benchmarks.workloads.contenders import DATABASE, execute, in_duckdb
from benchmarks.workloads.features import Feature, races_of

ROWS = 200_000
KEY = ["id"]
COLUMNS = {
    "tenant_id": "string",
    "event_ts": "timestamp",
    "id": "string",
    "payload_value": "bigint",
}
EVENTS = {"kind": "events", "columns": COLUMNS, "time": "event_ts", "key": KEY}
HOURLY = {
    "kind": "rollup",
    "from": "events",
    "every": "1h",
    "measures": {"n": "count(*)", "total": "sum(payload_value)"},
}
_SCRIPT = [sys.executable, PEERS / "run_store.py"]


def races(bench: Bench) -> Iterator[Race]:
    return races_of(bench, _features)


def _features(bench: Bench) -> Iterator[Feature]:
    for store in ("table", "mysql", "postgres", "cassandra", "hbase", "phoenix"):
        yield _source(bench, store)
    for store in ("mysql", "postgres", "hbase", "phoenix"):
        yield _target(bench, store)


def _events(bench: Bench) -> Path:
    def write(file: Path) -> None:
        execute(sql("features/generate_events", rows=bench.scaled(ROWS), file=file))

    return bench.data("events", "all.parquet", write)


def _place(store: str, table: str) -> dict[str, str]:
    if store == "table":
        return {"table": f"raw.{table}"}
    kind = "sql" if store in ("mysql", "postgres") else store
    return {kind: f"{store}_default", "table": "bench_retally." * (store == "cassandra") + table}


def _source(bench: Bench, store: str) -> Feature:
    name = f"bench_events_{bench.scaled(ROWS)}"

    def fill(folder: Path, number: int) -> None:
        (folder / DATABASE).unlink(missing_ok=True)
        if store == "table":
            raw = f"CREATE SCHEMA raw; CREATE TABLE raw.{name} AS FROM '{_events(bench)}'"
            call(in_duckdb(raw), folder)
        elif number == 0 and folder.name == "retally":
            call([*_SCRIPT, "drop", store, name], folder)
            call([*_SCRIPT, "write", store, name, _events(bench)], folder)
            (folder / DATABASE).unlink()

    def tables(folder: Path, number: int) -> dict[str, object]:
        fill(folder, number)
        events, hourly = EVENTS | {"source": _place(store, name)}, HOURLY
        if store == "hbase":
            del events["time"]
            events["kind"], hourly = "changes", HOURLY | {"time": "event_ts"}
        return {"events": events, "hourly": hourly}

    def by_hand(folder: Path, number: int) -> Command:
        fill(folder, number)
        return [*_SCRIPT, "read", store, name]

    about = f"{bench.scaled(ROWS):,} events, rolled up"
    return Feature(f"from-{store}", about, tables, by_hand, "SELECT n, total FROM hourly")


def _target(bench: Bench, store: str) -> Feature:
    def emptied(folder: Path) -> str:
        name = f"bench_{crc32(bytes(folder)):08x}"
        (folder / DATABASE).unlink(missing_ok=True)
        call([*_SCRIPT, "drop", store, name], folder)
        return name

    def tables(folder: Path, number: int) -> dict[str, object]:
        if number == 1:  # The copy must be whole.
            call([RETALLY, "verify", "bench.yaml"], folder)
        copy = _place(store, emptied(folder))
        return {"events": EVENTS | {"source": {"files": str(_events(bench))}, "publish": [copy]}}

    def by_hand(folder: Path, _: int) -> Command:
        return [*_SCRIPT, "write", store, emptied(folder), _events(bench)]

    about = f"{bench.scaled(ROWS):,} events, loaded and published"
    return Feature(f"to-{store}", about, tables, by_hand, "FROM events")
