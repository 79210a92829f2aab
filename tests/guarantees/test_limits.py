"""Input far past each limit is refused by a process that could not hold it."""

import gzip
import os
import resource
import subprocess
import sys

import pytest

from retally.warehouse.local import local_engine, spilling
from tests.contract.tables import SALES_HEADER, sales

CAP = 768 << 20
HEADER = f"{SALES_HEADER}\n".encode()
NESTED = b'{"id": 1, "ts": "2025-01-01", "qty": 1, "shop": %b}\n'


def endless(start):
    def write(file):
        file.write_bytes(start)
        os.truncate(file, CAP + len(start))  # A hole, which takes no disk.

    return write


def holding(content):
    return lambda file: file.write_bytes(content())


@pytest.mark.parametrize(
    ("name", "write", "refusal"),
    [
        ("a.csv", endless(HEADER + b"1,"), "limit of 2 MiB"),
        ("a.jsonl", endless(b'{"shop": "'), "limit of 16 MiB"),
        ("a.json", endless(b"[{"), "limited to 256 MiB"),
        ("a.csv", holding(lambda: HEADER.strip() + b",x" * 500_000), "4096 columns"),
        ("a.jsonl", holding(lambda: NESTED % (b"[" * 10**6 + b"]" * 10**6)), "of 200"),
        ("a.csv.gz", holding(lambda: gzip.compress(b"\n" * 2**24) * 64), "unpacks to more"),
    ],
    ids=["line", "json line", "json document", "columns", "nesting", "gzip"],
)
def test_a_file_past_a_limit_is_held(embedded, name, write, refusal):
    embedded.define(sales=sales(source={"files": name}))
    write(embedded.folder / name)
    os.utime(embedded.folder / name, (0, 0))
    run = subprocess.run(
        [sys.executable, "-m", "retally", "run", embedded.path],
        capture_output=True,
        text=True,
        preexec_fn=_cap,
    )

    assert (run.returncode, refusal in run.stderr) == (1, True), run.stderr[-1000:]


def test_a_query_with_too_many_groups_is_refused(embedded):
    embedded.define(hits=sales(source={"table": "raw.hits"}))
    embedded.execute(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.hits AS SELECT range::int AS id, TIMESTAMP '2025-01-01' AS ts, "
        "'a' AS shop, range AS qty FROM range(2000000)",
    )
    embedded.run()
    command = [sys.executable, "-m", "retally", "aggregate", embedded.path, "hits/sum/qty/by/id"]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=_cap)

    assert (run.returncode, "10,000 groups" in run.stderr) == (2, True), run.stderr[-1000:]


def test_a_load_keeps_within_the_memory_that_duckdb_finds_it_may_use():
    with local_engine() as (db, _):
        db.execute("SET memory_limit = '100MiB'")
        with spilling(db):
            assert db.sql("SELECT current_setting('memory_limit')").fetchall() == [("100.0 MiB",)]


def _cap():
    """Each thread reserves memory, so the cap is for two processors."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
