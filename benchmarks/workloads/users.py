"""An op-log of users with six text columns, and a pipeline that keeps them in HBase."""

from pathlib import Path
from zlib import crc32

from benchmarks.harness import Bench, sql
from benchmarks.workloads.contenders import execute
from retally.clients.connections import from_environment
from retally.clients.hbase import HBaseClient

CONNECTION = "hbase_default"
COLUMNS = ("user_id", "first_name", "last_name", "city", "last_login", "ancestor_ids")
OPERATIONS_A_KEY = 3


def log(bench: Bench, operations: int) -> Path:
    def write(file: Path) -> None:
        keys = max(operations // OPERATIONS_A_KEY, 1)
        execute(sql("hbase/generate_operations", file=file, rows=operations, keys=keys))

    return bench.data("users", f"{operations}.csv", write)


def tables(folder: Path, **options: str) -> dict[str, object]:
    users = {
        "kind": "changes",
        "source": {"files": "landing/*.csv"},
        "columns": dict.fromkeys(COLUMNS, "string"),
        "key": ["user_id"],
        "publish": [{"hbase": CONNECTION, "table": table_of(folder)} | options],
    }
    return {"tables": {"users": users}}


def table_of(folder: Path) -> str:
    """Each contender has a table of its own."""
    return f"bench_{crc32(bytes(folder)):08x}"


def hbase() -> HBaseClient:
    return HBaseClient(from_environment(CONNECTION))
