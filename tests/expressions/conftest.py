"""An engine that holds small tables, once for DuckDB and once for Hive."""

import uuid

import duckdb
import pytest

from retally.pipeline.types import literal, quote


class Engine:
    database = None

    def create(self, table, columns, rows):
        """A real table, since an engine works out constants by other code than columns."""
        declared = ", ".join(f"{quote(name, self.dialect)} {t}" for name, t in columns.items())
        selects = (
            ", ".join(
                f"CAST({literal(value, self.dialect)} AS {type_})"
                for value, type_ in zip(row, columns.values(), strict=True)
            )
            for row in rows
        )
        self.execute(f"CREATE TABLE {table} ({declared}){self.storage}")
        self.execute(f"INSERT INTO {table} VALUES ({'), ('.join(selects)})")

    def types(self, sql):
        """The types in which the engine would store a query's columns."""
        self.execute("DROP VIEW IF EXISTS described")
        self.execute(f"CREATE VIEW described AS {sql}")
        spellings = {"integer": "int", "varchar": "string"}
        found = {name: type_.lower() for name, type_, *_ in self.rows("DESCRIBE described")}
        return {name: spellings.get(type_, type_) for name, type_ in found.items()}


class DuckDB(Engine):
    dialect, storage, error = "duckdb", "", duckdb.Error

    def __init__(self):
        self.execute = duckdb.connect().execute
        self.execute("SET TimeZone = 'UTC'")

    def rows(self, sql):
        return self.execute(sql).fetchall()


class Hive(Engine):
    dialect, storage = "hive", " STORED AS ORC"

    def __init__(self, client, error):
        self.client, self.error, self.execute = client, error, client.execute
        self.database = f"expressions_{uuid.uuid4().hex[:8]}"
        self.execute(f"CREATE DATABASE {self.database}")
        self.execute(f"USE {self.database}")

    def rows(self, sql):
        return [tuple(row) for row in self.client.query(sql).rows]


@pytest.fixture(scope="module", params=["duckdb", pytest.param("hive", marks=pytest.mark.service)])
def engine(request):
    if request.param == "duckdb":
        yield DuckDB()
        return
    from retally.clients.connections import from_environment
    from retally.clients.hive import HiveClient
    from retally.errors import RetallyError

    with HiveClient(from_environment("hiveserver2_default")) as client:
        hive = Hive(client, RetallyError)
        yield hive
        hive.execute(f"DROP DATABASE {hive.database} CASCADE")
