"""Copies rows in from a polled source: events a window at a time, and other tables whole."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace as changed
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from retally.clients.connections import Lookup
from retally.pipeline import spec
from retally.pipeline.buckets import Interval, utcnow
from retally.pipeline.plan import InputTable
from retally.polled import Pages, Reader, open_reader
from retally.polled.table import TableReader
from retally.tables.intake import Intake, Origin
from retally.tables.polling import history, next_window
from retally.tables.report import Report
from retally.tables.step import Change, ledger_of, step
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Head, Ledger
from retally.warehouse.scope import Scope
from retally.warehouse.templates import render

if TYPE_CHECKING:
    from retally.sources.reader import Incoming
from retally.warehouse.local import spilling


class Copier:
    """One run's work on one polled source. A bad row holds its whole window, as it would a file."""

    def __init__(
        self,
        warehouse: Warehouse,
        table: InputTable,
        source: spec.Polled,
        connections: Lookup,
        report: Report,
    ) -> None:
        self._warehouse = warehouse
        self._table = table
        self._source = source
        self._connections = connections
        self._report = report
        self._now = utcnow()
        self._is_hbase_log = table.kind == "changes" and isinstance(source, spec.HBaseSource)

    def load(self, *, snapshot: bool = False) -> None:
        loaded = ledger_of(self._warehouse, self._table.stores[0]).head.snapshot_table
        if snapshot and loaded == self._source.table:
            return
        with self._open() as reader:
            if snapshot:
                self._step(partial(self._snapshot, reader))
            elif not (self._table.shape.time or self._is_hbase_log):
                self._step(lambda ledger: self._take(reader, ledger.head, Interval()))
            else:
                while (head := self._step(partial(self._poll, reader))).backlog and not head.held:
                    self._warehouse.pause()

    def reread(self, interval: Interval) -> None:
        wanted = interval.intersect(history(self._source)) if self._table.shape.time else Interval()
        with self._open() as reader:
            self._step(lambda ledger: self._take(reader, ledger.head, wanted))

    def _poll(self, reader: Reader, ledger: Ledger) -> Change:
        poll = ledger.head.poll
        window = next_window(self._source, poll, self._now, reader.first_time)
        read = partial(reader.sweep, position=poll.position) if window.is_sweep else None
        change = self._take(reader, ledger.head, window.interval, read=read)
        if change.head.held:
            return change
        if window.is_sweep and reader.stopped_at:
            window = window.stopped_at(reader.stopped_at, poll)
        head = replace(change.head, poll=window.then, backlog=not window.is_last)
        return changed(change, head=head)

    def _snapshot(self, reader: Reader, ledger: Ledger) -> Change:
        change = self._take(reader, ledger.head, Interval(), snapshot=True)
        loaded = None if change.head.held else self._source.table
        return changed(change, head=replace(change.head, snapshot_table=loaded))

    def _take(
        self,
        reader: Reader,
        head: Head,
        interval: Interval,
        *,
        snapshot: bool = False,
        read: Callable[[Interval], Pages] | None = None,
    ) -> Change:
        from retally.sources.reader import read_rows

        warehouse, table = self._warehouse, self._table
        if self._is_hbase_log and not snapshot:
            from retally.tables.hbase_log import read_operations

            incoming = read_operations(warehouse, table, reader, interval.start)
        else:
            interval = interval.intersect(Interval(head.horizon))
            rows = (read or reader.read)(interval)
            shape = rows.shape or table.shape
            incoming = read_rows(
                warehouse.local, rows.columns, rows.pages, shape, snapshot=snapshot
            )
            if table.shape.time and not interval.is_unbounded:
                self._skip_outside(incoming, interval)
        intake = Intake(warehouse, table, head, incoming, [Origin(self._source.table)])
        self._report.ignore(intake.ignored)
        change = intake.change()
        return changed(change, head=replace(change.head, held=self._report.all_held + intake.held))

    def _skip_outside(self, incoming: Incoming, interval: Interval) -> None:
        """A source that cannot filter exactly also sends rows from before `since`, or `keep`."""
        where = {"time": self._table.shape.time, "scope": Scope.of(interval)}
        statement = render("intake/drop_outside", "duckdb", **where)
        [(count,)] = self._warehouse.local.execute(statement).fetchall()
        incoming.files[0].rows -= count
        incoming.files[0].skipped += count

    def _step(self, decide: Callable[[Ledger], Change]) -> Head:
        with spilling(self._warehouse.local):
            change = step(self._warehouse, self._table.stores[0], decide)
        assert change
        self._report.add(change)
        self._report.hold(change.head.held)
        return change.head

    def _open(self) -> AbstractContextManager[Reader]:
        if isinstance(self._source, spec.Connected):
            return open_reader(self._source, self._table.shape, self._connections)
        return nullcontext(TableReader(self._warehouse, self._source.table))
