"""Publishes to MySQL, MariaDB or PostgreSQL: a refresh's rows and its cursor commit together."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from msgspec.structs import replace

from retally.clients.connections import Connection
from retally.clients.sql import connect
from retally.errors import TransientError
from retally.pipeline.plan import Copy, Pipeline
from retally.polled.sql_table import SqlTable
from retally.publish.publisher import Publisher, Shipment
from retally.publish.sql_layout import Layout, Progress
from retally.publish.sql_rows import Rows, shown_columns
from retally.tables.step import LostRace
from retally.warehouse.ledger import Cursor


def open_publisher(
    pipeline: Pipeline, copy: Copy, connection: Connection
) -> AbstractContextManager[Publisher]:
    return nullcontext(SqlPublisher(copy, f"{pipeline.database}.{copy.relation.name}", connection))


class SqlPublisher(Publisher):
    """Each call has its own session, so none idles while the warehouse works."""

    def __init__(self, copy: Copy, owner: str, connection: Connection) -> None:
        self._copy = copy
        self._owner = owner
        self._connection = connection
        self._seen: Progress | None = None

    def prepare(self, recorded: Cursor | None) -> Cursor | None:
        """Changes nothing: a table appears, or takes a new shape, only with its rows."""
        with self._table() as table:
            layout = self._layout(table)
            layout.check(adopt=self._copy.target.adopt)
            self._seen = seen = layout.progress
            # If the two disagree, a run died between them, or either came back from a backup.
            if not (seen and seen.cursor == recorded and layout.is_current):
                return None
            was_emptied = seen.has_rows and not table.run("find_own_row")
            return None if was_emptied else recorded

    def send(self, shipment: Shipment) -> None:
        rows = Rows(self._copy.relation, shipment)
        with self._table() as table:
            Layout.make_progress_table(table)
            if table.run("lock_table") != [(1,)]:
                raise TransientError(f"another run is still publishing to {table.name}")
            layout = self._layout(table)
            # Whoever committed since `prepare` may have read the warehouse later than we did.
            if layout.progress != self._seen or (shipment.since and not layout.is_current):
                raise LostRace(f"another run published to {table.name} first")
            layout.check(adopt=self._copy.target.adopt)
            with layout.refreshing() as refresh:
                rows.write(refresh.table, is_adopted=layout.is_adopted)
                has_rows = bool(refresh.table.run("find_own_row"))
                refresh.progress = replace(
                    refresh.progress, cursor=shipment.cursor, has_rows=has_rows
                )

    def compare(self, shipment: Shipment) -> str:
        with self._table() as table:
            layout = self._layout(table)
            present = table if layout.progress and layout.is_current else None
            rows = Rows(self._copy.relation, shipment)
            return rows.differences(present, is_adopted=layout.is_adopted)

    def _layout(self, table: SqlTable) -> Layout:
        return Layout(table, shown_columns(self._copy.relation), self._owner)

    @contextmanager
    def _table(self) -> Iterator[SqlTable]:
        with connect(self._connection) as database:
            yield SqlTable(database, self._copy.target.table)
