import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from retally.clients.connections import from_environment
from retally.clients.hbase import HBaseClient

COMPACT = Path(__file__).parents[2] / "services" / "hbase" / "compact"


class Server(HBaseClient):
    """The real HBase, as a test looks into it. Its tables are dropped at the end."""

    def __init__(self):
        super().__init__(from_environment("hbase_default"))
        self.named = []

    def name(self, *indexes):
        table = f"t_{uuid.uuid4().hex[:12]}"
        self.named += [table, *(f"{table}__by_{column}" for column in indexes)]
        return table

    def table(self, *families):
        self.create_table(table := self.name(), families or ["cf1"])
        return table

    def put(self, table, key, timestamp=None, **cells):
        with self.writer(table, timestamp=timestamp) as writer:
            writer.put(key, {f"cf1:{name}": value for name, value in cells.items()})

    def delete(self, table, key, *columns):
        with self.writer(table) as writer:
            writer.delete(key, columns)

    def dump(self, table):
        """Every row as text, with `cf1:` left off."""
        return {
            row.key.decode(): {
                column.decode().removeprefix("cf1:"): value.decode()
                for column, value in row.cells.items()
            }
            for row in self.scan(table)
        }

    def compact(self, table):
        subprocess.run([COMPACT, table], check=True, capture_output=True)


@pytest.fixture(scope="session")
def hbase():
    with Server() as server:
        yield server
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(server.drop_table, server.named))
