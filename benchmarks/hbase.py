"""An op-log replayed into an empty HBase table. happybase needs a Thrift1 server on that HBase."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import PEERS, Bench, Command, Contender, Goal, Race, call
from benchmarks.workloads import users
from benchmarks.workloads.contenders import deliver, retally_run
from retally.clients.connections import from_environment
from retally.warehouse.local import local_engine, spool

OPERATIONS = 300_000
BATCH_SIZES = (300, 3000, 30_000)
SAMPLE = 20
"""A call an operation is timed on this fraction of the log."""
ROUNDS = 3
MEMORY_GROWTH = 1.2

_REFRESH = """
from pathlib import Path
from retally.clients.connections import from_environment
from retally.pipeline.load import load_pipeline
from retally.runner import Runner
Runner(load_pipeline(Path("bench.yaml")), from_environment).refresh(["users"]).check()
"""


def races(bench: Bench) -> Iterator[Race]:
    count = bench.scaled(OPERATIONS)
    log, about = users.log(bench, count), "publishing the winners"
    batched = [_happybase(bench, log, count, size) for size in BATCH_SIZES]
    yield Race(
        "hbase-publish",
        f"Publishing to HBase: {count:,} operations",
        [_retally("retally", about, log, whole=False), *batched],
        rounds=ROUNDS,
        goals=[Goal([each.name for each in batched], 2)],
    )
    one_by_one = _happybase(bench, log, count // SAMPLE, 1)
    yield Race(
        "hbase-run",
        f"A whole run into HBase: {count:,} operations",
        [_retally("retally", "a whole `retally run`, log kept", log, whole=True), one_by_one],
        rounds=ROUNDS,
        goals=[Goal([one_by_one.name], 30 / SAMPLE, "Goal of 30 times an operation, that is")],
    )
    tenfold = _retally("tenfold", "ten times the rows", users.log(bench, 10 * count), whole=False)
    yield Race(
        "hbase-memory",
        "Memory while publishing to HBase",
        [_retally("retally", about, log, whole=False), replace(tenfold, export=None)],
        rounds=1,
        remark=_memory_growth,
    )


def _retally(name: str, about: str, log: Path, *, whole: bool) -> Contender:
    def turn(folder: Path, number: int) -> Command:
        """Starts from empty tables, as the peers do."""
        shutil.rmtree(folder)
        (folder / "landing").mkdir(parents=True)
        with users.hbase() as hbase:
            hbase.drop_table(users.table_of(folder))
        call(run := retally_run(folder, users.tables(folder)), folder)
        deliver([log], folder / "landing")
        if whole:
            return run
        call([sys.executable, "-c", _REFRESH], folder)
        return [sys.executable, PEERS / "run_publish.py"]

    return Contender(name, about, turn, export=_export, cached=False)


def _happybase(bench: Bench, log: Path, operations: int, batch_size: int) -> Contender:
    def turn(folder: Path, number: int) -> Command:
        server, table = from_environment("hbase_thrift1"), users.table_of(folder)
        with users.hbase() as hbase:
            hbase.drop_table(table)
            hbase.create_table(table, ["cf1"])
        script = [bench.python("happybase"), PEERS / "run_happybase.py"]
        return [*script, server.host, server.port, table, log, operations, batch_size]

    if batch_size == 1:
        return Contender("one-by-one", f"a call an operation, on 1/{SAMPLE} of the log", turn)
    about = f"the log in order, {batch_size:,} cells a batch"
    return Contender(f"happybase-{batch_size}", about, turn, export=_export, exact=False)


def _export(folder: Path, file: Path) -> None:
    columns = [f"cf1:{column}".encode() for column in users.COLUMNS]
    with users.hbase() as hbase, local_engine() as (db, scratch):
        found = hbase.scan(users.table_of(folder))
        rows = ([row.cells[column].decode() for column in columns] for row in found)
        select = spool(scratch / "rows.jsonl", dict.fromkeys(users.COLUMNS, "string"), rows)
        db.sql(select).write_parquet(str(file))


def _memory_growth(folder: Path) -> str:
    small, large = (int((f / "peak").read_text()) for f in (folder, folder.with_name("tenfold")))
    verdict = "met" if large <= MEMORY_GROWTH * small else "**missed**"
    return f"Goal, at most {MEMORY_GROWTH} times the memory: {verdict} ({large / small:.2f})"
