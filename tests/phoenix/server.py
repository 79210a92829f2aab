from uuid import uuid4

from retally.clients.connections import from_environment
from retally.clients.phoenix import PhoenixClient


class Phoenix(PhoenixClient):
    """The real server, and the tables that tests make on it. Each takes seconds to make."""

    def __init__(self):
        super().__init__(from_environment("phoenix_default"))
        self._tables = []

    def name(self, schema=""):
        self._tables.append(f"{schema}T{uuid4().hex[:12].upper()}")
        return self._tables[-1]

    def create(self, definition, schema=""):
        table = self.name(schema)
        self.execute(f"CREATE TABLE {table} {definition}")
        return table

    def upsert(self, table, *rows):
        self.execute_many(f"UPSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def close(self):
        for table in self._tables:
            self.execute(f"DROP TABLE IF EXISTS {table} CASCADE")
        super().close()
