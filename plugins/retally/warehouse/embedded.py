"""The embedded warehouse: one DuckDB file a pipeline."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import duckdb

from retally import paths
from retally.errors import DataError
from retally.pipeline import spec
from retally.pipeline.plan import Columns, Pipeline, Store
from retally.pipeline.types import literal, quote
from retally.warehouse.base import FOREIGN, STORE_STAMP, Commit, Row, Warehouse, log
from retally.warehouse.ledger import Head
from retally.warehouse.local import duckdb_errors, local_engine, write_frugally
from retally.warehouse.locks import locked
from retally.warehouse.spare import spare_engine

_PAGE_ROWS = 10_000
_STAMP = "retally:"
_RESERVED = ("main", "memory", "system", "temp")
_HIVE_TYPES = {"integer": "int", "varchar": "string"}


@dataclass(frozen=True)
class _Result:
    columns: list[str]
    rows: Iterator[Row]


def database_file(database: str) -> Path:
    return paths.home() / f"{database}.duckdb"


class Embedded(Warehouse):
    """Holds the file's lock for as long as it is open, so what it has read stays true."""

    dialect = "duckdb"

    def __init__(self, pipeline: Pipeline, *, write: bool, brief: bool = False) -> None:
        super().__init__(prefix="")
        self._pipeline = pipeline
        self._write = write
        self._engine = spare_engine if brief else local_engine
        self._stack = ExitStack()

    def __enter__(self) -> Embedded:
        own = self._pipeline.database
        if self._write:
            paths.home().mkdir(parents=True, exist_ok=True)
        elif not database_file(own).exists():
            raise DataError(
                f"{self._pipeline.name} has not run yet: there is no {database_file(own)}"
            )
        with ExitStack() as stack, duckdb_errors():
            # One order for everyone, or two pipelines that read each other could deadlock.
            databases = sorted({own, *self._other_databases()})
            for name in databases:
                stack.enter_context(locked(database_file(name), write=self._write and name == own))
            self._connection, _ = stack.enter_context(self._engine())
            for name in databases:
                self._attach(name, write=self._write and name == own)
            self._connection.execute(f"USE {_catalog(own)}")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with duckdb_errors():
            self._stack.close()

    @property
    def local(self) -> duckdb.DuckDBPyConnection:
        return self._connection

    def pause(self) -> None:
        self.__exit__()
        self.forget()
        self.__enter__()

    def confine(self) -> None:
        self.execute("SET enable_external_access = false")

    def forget(self) -> None:
        super().forget()
        self.__dict__.pop("_stamps", None)

    def execute(self, sql: str) -> None:
        log.info("%s", sql)
        with duckdb_errors():
            self._connection.execute(sql)

    def query(self, sql: str) -> _Result:
        """Its rows must be read before the next statement."""
        self.execute(sql)

        def page() -> list[Row]:
            with duckdb_errors():
                return self._connection.fetchmany(_PAGE_ROWS)

        columns = [column[0] for column in self._connection.description]
        return _Result(columns, chain.from_iterable(iter(page, [])))

    def stamp(self, name: str) -> str | None:
        return self._stamps.get(name)

    def describe(self, table: str) -> Columns:
        described = list(self.query(f"DESCRIBE SELECT * FROM {table}").rows)
        types = {name.lower(): type_.lower() for name, type_, *_ in described}
        return {name: _HIVE_TYPES.get(type_, type_) for name, type_ in types.items()}

    def create_store(self, store: Store, seed: Head) -> None:
        with self._transaction():
            self.run("create_store", store=store, seed=seed.encode(), stamp=_STAMP + STORE_STAMP)
        self._stamps[store.table] = STORE_STAMP

    def create_view(self, name: str, sql: str, stamp: str) -> None:
        with self._transaction():
            super().create_view(name, sql, _STAMP + stamp)
        self._stamps[name] = stamp

    def drop_view(self, name: str) -> None:
        super().drop_view(name)
        self._stamps.pop(name, None)

    def drop_store(self, store: Store) -> None:
        with self._transaction():
            super().drop_store(store)

    def alter_store(self, store: Store) -> None:
        with self._transaction():
            super().alter_store(store)

    def upload(self, local_sql: str, columns: Columns) -> str:
        return local_sql

    def download(self, sql: str, columns: Columns) -> str:
        return self.materialise(sql)

    def export(self, sql: str, columns: Columns, file: Path) -> None:
        log.info("%s", sql)
        with duckdb_errors():
            write_frugally(self._connection, sql, file)

    def _apply(self, commit: Commit) -> None:
        with self._transaction():
            self.run("apply_commit", commit=commit)

    def _read_notes(self, store: Store) -> list[Row]:
        if self.stamp(store.table) != STORE_STAMP:
            return []
        return self.fetch("select_notes", store=store)

    @cached_property
    def _stamps(self) -> dict[str, str]:
        return {
            name.lower(): comment.removeprefix(_STAMP) if comment.startswith(_STAMP) else FOREIGN
            for name, comment in self.fetch("select_stamps")
        }

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.execute("BEGIN")
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):  # The first failure says more.
                self._connection.rollback()
            raise
        self.execute("COMMIT")

    def _attach(self, database: str, *, write: bool) -> None:
        file = literal(str(database_file(database)), "duckdb")
        self._connection.execute(
            f"ATTACH {file} AS {_catalog(database)} (READ_ONLY {literal(not write, 'duckdb')})"
        )

    def _other_databases(self) -> set[str]:
        """Other pipelines' files that sources name. Any other name is a schema of this file."""
        tables = [
            s.table for s in self._pipeline.settings.sources if isinstance(s, spec.TableSource)
        ]
        named = {table.partition(".")[0].lower() for table in tables}
        return {name for name in named if name.isidentifier() and database_file(name).exists()}


def _catalog(database: str) -> str:
    return quote(f"{database}_" if database in _RESERVED else database, "duckdb")
