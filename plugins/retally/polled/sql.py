"""Reads a table or a view in MySQL, MariaDB or PostgreSQL, a page at a time."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime

from retally.clients.connections import Connection
from retally.clients.sql import Row, connect
from retally.errors import ServiceError, naming
from retally.pipeline import spec
from retally.pipeline.buckets import Interval
from retally.pipeline.shape import Shape
from retally.polled import Pages, Reader
from retally.polled.selection import Stored, TimeColumn, wanted_columns
from retally.polled.sql_table import SqlTable

log = logging.getLogger(__name__)

_TIMESTAMPS = ("datetime", "timestamp", "timestamp without time zone", "timestamp with time zone")
_NUMBERS = ("int", "integer", "bigint", "decimal", "numeric", "double", "double precision")
_STORED: dict[str, Stored] = {
    "date": "date",
    **dict.fromkeys(_TIMESTAMPS, "timestamp"),
    **dict.fromkeys(_NUMBERS, "number"),
}


def open_reader(
    source: spec.SqlSource, shape: Shape, connection: Connection
) -> AbstractContextManager[Reader]:
    return nullcontext(SqlReader(source.table, shape, connection))


class SqlReader(Reader):
    """Each read has its own session, so none holds a snapshot while the warehouse works."""

    def __init__(self, name: str, shape: Shape, connection: Connection) -> None:
        self._name = name
        self._connection = connection
        with self._table() as table:
            present = {column.name: column for column in table.columns()}
        if not present:
            raise ServiceError(f"{connection.id} has no table {name}, or may not read it")
        with naming(name):
            self._columns = [present[each] for each in wanted_columns(shape, present)]
        self._time = TimeColumn.find(shape, {c.name: _STORED.get(c.type) for c in self._columns})
        self._is_indexed = bool(self._time and present[self._time.name].leads_an_index)
        if shape.time and not self._is_indexed:
            log.info("%s has no index for %s, so each poll may scan it", name, shape.time)

    def read(self, interval: Interval) -> Pages:
        return Pages([column.name for column in self._columns], self._pages(interval))

    def first_time(self) -> datetime | None:
        """Without an index, each piece of a sweep would scan the whole table."""
        if not (self._time and self._is_indexed):
            return None
        with self._table() as table:
            [(first,)] = table.run("select_first_time", time=self._time.name)
        return self._time.time_of(first)

    def _pages(self, interval: Interval) -> Iterator[Sequence[Row]]:
        start, end = self._time.bounds(interval) if self._time else (None, None)
        with self._table() as table:
            yield from table.pages(
                "select_window", columns=self._columns, time=self._time, start=start, end=end
            )

    @contextmanager
    def _table(self) -> Iterator[SqlTable]:
        with connect(self._connection) as database:
            yield SqlTable(database, self._name)
