"""One report on Hive: from Retally's ORC table, and through the overlay on its HBase copy."""

import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.harness import PEERS, Bench, Contender, Race, call, sql
from benchmarks.workloads import users
from benchmarks.workloads.contenders import deliver, retally_run

HIVE = "hiveserver2_default"
OPERATIONS = 3_000_000
ROUNDS = 3


def races(bench: Bench) -> Iterator[Race]:
    count, home = bench.scaled(OPERATIONS), bench.folder("hbase-overlay", "pipeline")
    database = users.table_of(home)

    def load(folder: Path) -> None:
        deliver([users.log(bench, count)], home / "landing")
        on_hive = {"warehouse": HIVE, "staging": "staging", "database": database}
        call(retally_run(home, on_hive | users.tables(home, overlay="users_in_hbase")), home)

    def reading(name: str, about: str, table: str) -> Contender:
        report = sql("hbase/report_cities", table=f"{database}.{table}")
        command = [sys.executable, PEERS / "run_query.py", HIVE, report]
        return Contender(name, about, lambda *_: command, load, _export, cached=False)

    yield Race(
        "hbase-overlay",
        f"A report on Hive, over the users left by {count:,} operations",
        [
            reading("retally", "the table, in ORC", "users"),
            reading("overlay", "its copy, through the HBase storage handler", "users_in_hbase"),
        ],
        rounds=ROUNDS,
    )


def _export(folder: Path, file: Path) -> None:
    duckdb.read_csv(str(folder / "report.csv")).write_parquet(str(file))
