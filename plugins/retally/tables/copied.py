"""Copies rows in from a polled source: events a window at a time, and other tables whole."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace as changed
from functools import partial

from msgspec.structs import replace

from retally.clients.connections import Lookup
from retally.pipeline import spec
from retally.pipeline.buckets import Interval, utcnow
from retally.pipeline.plan import InputTable
from retally.polled import Reader, open_reader
from retally.polled.table import TableReader
from retally.tables.intake import Intake, Origin
from retally.tables.polling import history, next_window
from retally.tables.report import Report
from retally.tables.step import Change, ledger_of, step
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Head, Ledger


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

    def load(self, *, snapshot: bool = False) -> None:
        loaded = ledger_of(self._warehouse, self._table.stores[0]).head.snapshot_table
        if snapshot and loaded == self._source.table:
            return
        with self._open() as reader:
            if snapshot:
                self._step(partial(self._snapshot, reader))
            elif not self._table.shape.time:
                self._step(lambda ledger: self._take(reader, ledger.head, Interval()))
            else:
                while (head := self._step(partial(self._poll, reader))).backlog and not head.held:
                    self._warehouse.pause()

    def reread(self, interval: Interval) -> None:
        wanted = interval.intersect(history(self._source)) if self._table.shape.time else Interval()
        with self._open() as reader:
            self._step(lambda ledger: self._take(reader, ledger.head, wanted))

    def _poll(self, reader: Reader, ledger: Ledger) -> Change:
        window = next_window(self._source, ledger.head.poll, self._now, reader.first_time)
        change = self._take(reader, ledger.head, window.interval)
        if change.head.held:
            return change
        head = replace(change.head, poll=window.then, backlog=not window.is_last)
        return changed(change, head=head)

    def _snapshot(self, reader: Reader, ledger: Ledger) -> Change:
        change = self._take(reader, ledger.head, Interval(), snapshot=True)
        loaded = None if change.head.held else self._source.table
        return changed(change, head=replace(change.head, snapshot_table=loaded))

    def _take(
        self, reader: Reader, head: Head, interval: Interval, *, snapshot: bool = False
    ) -> Change:
        from retally.sources.reader import read_rows

        warehouse, table = self._warehouse, self._table
        rows = reader.read(interval.intersect(Interval(head.horizon)))
        incoming = read_rows(
            warehouse.local, rows.columns, rows.pages, table.shape, snapshot=snapshot
        )
        intake = Intake(warehouse, table, head, incoming, [Origin(self._source.table)])
        self._report.ignore(intake.ignored)
        change = intake.change()
        return changed(change, head=replace(change.head, held=self._report.all_held + intake.held))

    def _step(self, decide: Callable[[Ledger], Change]) -> Head:
        change = step(self._warehouse, self._table.stores[0], decide)
        assert change
        self._report.add(change)
        self._report.hold(change.head.held)
        return change.head

    def _open(self) -> AbstractContextManager[Reader]:
        if isinstance(self._source, spec.Connected):
            return open_reader(self._source, self._table.shape, self._connections)
        return nullcontext(TableReader(self._warehouse, self._source.table))
