"""Reading all of a Cassandra table."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.harness import PEERS, Bench, Contender, Goal, Race
from benchmarks.harness.bench import say
from benchmarks.workloads.contenders import execute
from retally.clients.cassandra import CassandraClient
from retally.clients.connections import from_environment

ROWS = 1_000_000
ROUNDS = 3
_PARTITION_ROWS = 100
_TENANTS = 200


def races(bench: Bench) -> Iterator[Race]:
    partitions = bench.scaled(ROWS // _PARTITION_ROWS)
    table = f"bench_retally.usage_{partitions}"

    def contender(name: str, about: str) -> Contender:
        script = [sys.executable, PEERS / "run_cassandra.py", name, table]
        return Contender(name, about, lambda *_: script, export=_export)

    _fill(table, partitions)
    yield Race(
        "cassandra_read",
        f"Cassandra: reading {partitions * _PARTITION_ROWS:,} rows",
        [
            contender("retally", "its reader: token ranges, four pages at once"),
            contender("loop", "`for row in session.execute(...)`, 5,000 rows a page"),
        ],
        rounds=ROUNDS,
        goals=[Goal(["loop"], 1.3)],
    )


def _fill(table: str, partitions: int) -> None:
    """Writes the partitions in order, unless the last is already there."""
    columns = "day, tenant_id, event_ts, id, payload_type, payload_value"
    insert = f"INSERT INTO {table} ({columns}) VALUES (?, ?, ?, ?, ?, ?);"
    with closing(CassandraClient(from_environment("cassandra_default"))) as client:

        def run(cql: str, arguments: Iterator[list[object]] | None = None) -> list[object]:
            return list(client.pages(cql, arguments or [()]))

        run(
            "CREATE KEYSPACE IF NOT EXISTS bench_retally "
            "WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
        )
        run(
            f"CREATE TABLE IF NOT EXISTS {table} (day date, tenant_id text, event_ts timestamp, "
            "id text, payload_type text, payload_value bigint, "
            "PRIMARY KEY ((day, tenant_id), event_ts, id))"
        )
        last = iter([_partition(partitions - 1)[:2]])
        if not run(f"SELECT id FROM {table} WHERE day = ? AND tenant_id = ? LIMIT 1", last):
            say(f"filling {table}")
            batch = f"BEGIN UNLOGGED BATCH {insert * _PARTITION_ROWS} APPLY BATCH"
            run(batch, map(_partition, range(partitions)))


def _partition(number: int) -> list[object]:
    """The values of a tenant's events of one day, end to end."""
    day, tenant = datetime(2026, 1, 1) + timedelta(number // _TENANTS), f"t{number % _TENANTS}"
    values: list[object] = []
    for n in range(number * _PARTITION_ROWS, (number + 1) * _PARTITION_ROWS):
        kind = "ContentBandwidth-In" if n % 4 else "ContentBandwidth-Out"
        time = day + timedelta(milliseconds=n * 7_919_777 % 86_400_000)
        values += [day.date(), tenant, time, f"event-{n}", kind, n * 2_654_435_761 % 10**9]
    return values


def _export(folder: Path, file: Path) -> None:
    rows, total = json.loads((folder / "read.json").read_text())
    execute(f"COPY (SELECT {rows} AS rows, {total} AS total WHERE rows > 0) TO '{file}'")
