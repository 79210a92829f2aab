"""What the tables ask of a warehouse, and the part of it that both engines share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from retally.pipeline.plan import Columns, Store
from retally.pipeline.types import Dialect, quote
from retally.warehouse.ledger import Batch, Head, KnownFile, Ledger
from retally.warehouse.scope import EVERYTHING, Scope
from retally.warehouse.templates import render

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

log = logging.getLogger("retally.sql")

type Row = tuple[Any, ...]
FOREIGN = ""
"""The stamp of a table or view that Retally did not make."""
STORE_STAMP = "store"


class Result(Protocol):
    @property
    def columns(self) -> list[str]: ...
    @property
    def rows(self) -> Iterator[Row]: ...


@dataclass(frozen=True)
class Delta:
    """The rows that leave a store, with `_sign` -1 and their `_batch`, and those that come."""

    sql: str
    came: int
    left: int
    growth: int
    """The change in the number of rows that users see."""
    touched: Scope


@dataclass(frozen=True)
class Commit:
    store: Store
    expected: Head
    head: Head
    batch: Batch
    delta: Delta | None = None
    files: tuple[KnownFile, ...] = ()
    rejects: str | None = None
    """A local SELECT of one JSON `_note` for each rejected row."""

    @property
    def buries(self) -> bool:
        """Whether the rows that leave are kept for followers to read."""
        return self.batch.left > 0 and self.head.oldest < self.head.batch

    @property
    def notes(self) -> dict[str, str]:
        files = {"files": msgspec.json.encode(self.files).decode()} if self.files else {}
        return {"head": self.head.encode(), "batch": self.batch.encode()} | files


class Warehouse(ABC):
    """Rows pass between methods as SELECT statements. A local one runs on the worker's DuckDB."""

    dialect: Dialect
    shuffles_outer_joins = False
    """If so, a large table is first cut down by a semi-join, which runs in memory."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._ledgers: dict[str, Ledger | None] = {}
        self._work: list[str] = []
        self._work_count = 0

    @property
    @abstractmethod
    def local(self) -> DuckDBPyConnection: ...

    @abstractmethod
    def execute(self, sql: str) -> None: ...

    @abstractmethod
    def query(self, sql: str) -> Result: ...

    @abstractmethod
    def stamp(self, name: str) -> str | None:
        """What Retally wrote on a table or view when it made it. None if there is no such thing."""

    @abstractmethod
    def describe(self, table: str) -> Columns:
        """The columns of a table, given as SQL, with Hive's names for their types."""

    @abstractmethod
    def create_store(self, store: Store, seed: Head) -> None: ...

    @abstractmethod
    def upload(self, local_sql: str, columns: Columns) -> str:
        """Makes local rows readable in the warehouse, until the attempt ends."""

    @abstractmethod
    def download(self, sql: str, columns: Columns) -> str:
        """Makes the warehouse's rows readable locally, until the next download."""

    @abstractmethod
    def export(self, sql: str, columns: Columns, file: Path) -> None:
        """Streams rows into a local Parquet file, which outlasts this warehouse's locks."""

    @abstractmethod
    def _apply(self, commit: Commit) -> None: ...

    @abstractmethod
    def _read_notes(self, store: Store) -> list[Row]: ...

    def attempt(self, store: Store, batch: int, attempt: str) -> AbstractContextManager[None]:
        """The extent of one try at a commit."""
        return self.scratch()

    def pause(self) -> None:  # noqa: B027
        """Lets others in, between the batches of a long load."""

    def confine(self) -> None:  # noqa: B027
        """Keeps the statements that follow away from the worker's files."""

    def sql(self, template: str, /, **parameters: object) -> str:
        return render(template, self.dialect, db=self._prefix, **parameters)

    def run(self, template: str, /, **parameters: object) -> None:
        self.execute(self.sql(template, **parameters))

    def fetch(self, template: str, /, **parameters: object) -> list[Row]:
        return list(self.query(self.sql(template, **parameters)).rows)

    def name(self, table: str) -> str:
        """One of the pipeline's tables, as SQL."""
        return self._prefix + quote(table, self.dialect)

    def rows(self, store: Store, scope: Scope = EVERYTHING, where: str | None = None) -> str:
        return self.sql("select_rows", store=store, scope=scope, where=where)

    def count(self, sql: str) -> int:
        return int(self.fetch("count_rows", rows=sql)[0][0])

    def ledger(self, store: Store, *, fresh: bool = False) -> Ledger | None:
        """An earlier reading will do for a first try, since every commit checks what it read."""
        if fresh or self._ledgers.get(store.name) is None:
            self._ledgers[store.name] = Ledger.decode(self._read_notes(store))
        return self._ledgers[store.name]

    def forget(self) -> None:
        """Drops all that was read of the warehouse, which others may have changed."""
        self._ledgers.clear()

    def commit(self, commit: Commit) -> None:
        """Applies all of a commit, or, if the head is no longer the expected one, none."""
        self._ledgers.pop(commit.store.name, None)
        self._apply(commit)

    def create_view(self, name: str, sql: str, stamp: str) -> None:
        self.run("create_view", view=name, select=sql, stamp=stamp)

    def drop_view(self, name: str) -> None:
        self.run("drop_view", view=name)

    def drop_store(self, store: Store) -> None:
        self.run("drop_store", store=store)
        self.forget()

    def alter_store(self, store: Store) -> None:
        """Adds and widens columns. It asks what is there, so that it can be repeated."""
        present = self.describe(self.name(store.table))
        for column, type_ in store.columns.items():
            if present.get(column) != type_:
                exists = column in present
                self.run("alter_column", store=store, column=column, type=type_, exists=exists)

    def tidy(self, store: Store, head: Head, *, oldest_batch: int) -> None:
        """Removes the rows that no cursor can reach, and the notes of batches before a number."""
        self.run("tidy_store", store=store, oldest=head.oldest, oldest_batch=oldest_batch)

    def materialise(self, sql: str) -> str:
        """Runs a SELECT once, and keeps its rows until the attempt ends."""
        table = self._work_table()
        self.run("create_work", table=table, select=sql)
        return f"SELECT * FROM {self.name(table)}"

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Drops what is materialised inside. After a failure, the session's end does that."""
        self._work = []
        yield
        for table in self._work:
            self.run("drop_work", table=table)

    def delta(self, store: Store, sql: str, *, cheap: bool = False) -> Delta:
        """A delta is read more than once, so it is materialised, unless it is `cheap` to repeat."""
        rows = self.sql("select_delta", store=store, rows=sql)
        rows = rows if cheap else self.materialise(rows)
        return _summarised(rows, self.fetch("summarise_delta", store=store, delta=rows))

    def arrivals(self, store: Store, local_sql: str) -> Delta:
        """The delta of local rows that all come, worked out without a job in the warehouse."""
        rows = render("select_delta", "duckdb", store=store, rows=local_sql)
        days = self.local.sql(
            render("summarise_delta", "duckdb", store=store, delta=rows)
        ).fetchall()
        columns = store.columns | {"_batch": "bigint", "_sign": "int"}
        return _summarised(self.upload(rows, columns) if days else "", days)

    def _work_table(self) -> str:
        self._work_count += 1
        self._work.append(f"retally__work_{self._work_count}")
        return self._work[-1]


def _summarised(sql: str, days: list[Row]) -> Delta:
    return Delta(
        sql=sql,
        came=sum(day[0] for day in days),
        left=sum(day[1] for day in days),
        growth=sum(day[2] for day in days),
        touched=Scope.spanning(day[3:] for day in days),
    )
