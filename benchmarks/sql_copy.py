"""A rollup's changed rows into MySQL or MariaDB, as an Airflow task."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from benchmarks.harness import PEERS, Bench, Command, Contender, Goal, Race, call, sql
from benchmarks.workloads.contenders import deliver, execute, retally_run
from retally.clients.connections import from_environment
from retally.clients.sql import connect
from retally.warehouse.local import spool

ROWS = 200_000
ROUNDS = 3
CONNECTION = "mysql_default"

KEY = {"event_ts": "timestamp", "tenant": "string"}
AMOUNTS = {"uploaded": "bigint", "deleted": "bigint", "charge": "decimal(9,2)"}
MEASURES = {
    "events": "count(*)",
    **{name: f"sum({name})" for name in AMOUNTS},
    "mean_seconds": "avg(seconds)",
    "longest": "max(seconds)",
}
TABLES = {
    "events": {
        "kind": "events",
        "source": {"files": "landing/*.parquet"},
        "columns": KEY | AMOUNTS | {"seconds": "double"},
        "time": "event_ts",
    },
    "usage_hourly": {
        "kind": "rollup",
        "from": "events",
        "every": "1h",
        "by": ["tenant"],
        "measures": MEASURES,
        "publish": [{"sql": CONNECTION, "table": "bench_retally"}],
    },
}


def races(bench: Bench) -> Iterator[Race]:
    rows = bench.scaled(ROWS)

    def events(number: int) -> Path:
        """Half of a round's groups were also in the round before."""
        shape = {"first": number * (rows // 2), "rows": rows}
        return bench.data(
            "usage",
            f"{number}.parquet",
            lambda file: execute(sql("publishing/generate_usage", file=file, **shape)),
        )

    def changed(number: int) -> Path:
        totals = {"files": list(map(events, range(number + 1))), "measures": MEASURES}
        return bench.data(
            "usage",
            f"changed-{number}.parquet",
            lambda file: execute(sql("publishing/select_changed", file=file, **totals)),
        )

    def publish(folder: Path, number: int) -> Command:
        deliver([events(number)], folder / "landing")
        *_, pipeline = retally_run(folder, {"tables": TABLES})
        script = [sys.executable, PEERS / "run_publish_task.py", pipeline]
        call([*script, "refresh"], folder)
        return [*script, "usage_hourly"]

    def peer(driver: str, statement: str) -> Contender:
        table = f"bench_{driver.lower()}_{statement}"
        script = [sys.executable, PEERS / "run_insert_rows.py", driver, statement, table]
        return Contender(
            f"{driver.lower()}-{statement}",
            "`insert_rows`, given the changed rows; `executemany`, one commit",
            turn=lambda folder, number: [*script, changed(number)],
            prepare=lambda folder: _start(table, sql("publishing/create_usage", table=table)),
            export=lambda folder, file: _export(table, file),
            cached=False,
        )

    ours = Contender(
        "retally",
        "`PublishOperator`: finds the changes, sends them, records its cursor",
        turn=publish,
        prepare=lambda folder: _start("bench_retally"),
        export=lambda folder, file: _export("bench_retally", file),
        cached=False,
    )
    peers = [peer("pymysql", "replace"), peer("pymysql", "upsert")]
    if find_spec("MySQLdb"):  # It needs a compiler.
        peers.append(peer("MySQLdb", "upsert"))
    rivals = [each.name for each in peers]
    start_up = [sys.executable, PEERS / "run_insert_rows.py"]
    yield Race(
        "sql_copy",
        f"Publishing: {rows:,} changed rows, half of them new, to MySQL or MariaDB",
        [ours, *peers, Contender("start-up", "importing Airflow only", lambda *_: start_up)],
        rounds=ROUNDS,
        goals=[Goal(rivals, 1.5), Goal(rivals, 2, "Aim")],
    )


def _start(table: str, *statements: str) -> None:
    with connect(from_environment(CONNECTION)) as database:
        for statement in (f"DROP TABLE IF EXISTS {table}", *statements):
            database.execute(statement)


def _export(table: str, file: Path) -> None:
    columns = dict.fromkeys([*KEY, *MEASURES], "string")
    with connect(from_environment(CONNECTION)) as database:
        rows = chain.from_iterable(database.pages(f"SELECT {', '.join(columns)} FROM {table}"))
        select = spool(file.with_suffix(".json"), columns, rows)
    execute(f"COPY ({select}) TO '{file}'")
