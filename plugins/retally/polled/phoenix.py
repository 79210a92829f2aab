"""Reads a whole Phoenix table, for a lookup, a snapshot or a change log."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, time
from decimal import Decimal

from retally.clients.connections import Connection
from retally.clients.phoenix import PhoenixClient
from retally.pipeline import spec
from retally.pipeline.buckets import Interval
from retally.pipeline.compile_phoenix import TableName
from retally.pipeline.shape import Shape
from retally.polled import Pages, Reader
from retally.polled.phoenix_table import (
    Convert,
    PhoenixTable,
    TypedColumn,
    converted,
    instant,
    statement,
)
from retally.warehouse.local import pages
from retally.warehouse.scope import EVERYTHING


class PhoenixReader(Reader):
    """Events are never copied from Phoenix, so no read is of a range of time."""

    def __init__(self, client: PhoenixClient, name: TableName, cursors: ExitStack) -> None:
        self._client = client
        self._name = name
        self._cursors = cursors

    def read(self, interval: Interval) -> Pages:
        table = PhoenixTable.describe(self._client, self._name)
        columns = list(table.columns.values())
        sql = statement(
            "select_rows", table=table, columns=columns, time=None, scope=EVERYTHING, dynamic=None
        )
        rows = self._cursors.enter_context(self._client.query(sql)).rows
        return Pages(list(table.columns), pages(converted(rows, list(map(_plain, columns)))))


@contextmanager
def open_reader(source: spec.Connected, shape: Shape, connection: Connection) -> Iterator[Reader]:
    with PhoenixClient(connection) as client, ExitStack() as cursors:
        yield PhoenixReader(client, TableName.parse(source.table), cursors)


def _plain(column: TypedColumn) -> Convert | None:
    """Whether a value fits its declared type is checked later, as a file's is."""
    if column.type == "DECIMAL":
        return "{:f}".format
    return _day_or_instant if column.is_time else None


def _day_or_instant(milliseconds: Decimal) -> date:
    """A DATE in Phoenix has a time of day too. Midnight fits a date as well as a timestamp."""
    when = instant(milliseconds)
    return when.date() if when.time() == time() else when
