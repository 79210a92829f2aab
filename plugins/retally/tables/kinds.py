"""Refreshes and rebuilds one table, of whatever kind."""

from retally.clients.connections import Lookup
from retally.pipeline import spec
from retally.pipeline.buckets import Interval
from retally.pipeline.plan import AnyTable, InPlace, InputTable, Pipeline, RollupTable
from retally.tables.copied import Copier
from retally.tables.files import loader_of
from retally.tables.in_place import Events
from retally.tables.polled_rollup import PolledRollup
from retally.tables.report import Progress, Report
from retally.tables.retention import retire
from retally.tables.rollup import Rollup, StoredRollup
from retally.tables.state import State
from retally.warehouse.base import Warehouse


def rollup_of(warehouse: Warehouse, table: RollupTable, connections: Lookup) -> Rollup:
    if not isinstance(origin := table.input.origin, InPlace):
        return StoredRollup(warehouse, table)
    events = Events(warehouse, table, origin)
    if isinstance(origin.source, spec.PhoenixSource):
        from retally.tables.phoenix import PhoenixEvents

        events = PhoenixEvents(warehouse, table, origin, connections(origin.source.connection))
    return PolledRollup(warehouse, table, origin, events)


class Tables:
    """Each method adds what it does to a report, which so also tells of work before a failure."""

    def __init__(
        self, warehouse: Warehouse, pipeline: Pipeline, connections: Lookup, progress: Progress
    ) -> None:
        self._connections = connections
        self._warehouse = warehouse
        self._pipeline = pipeline
        self._progress = progress

    def refresh(self, table: AnyTable, report: Report) -> None:
        if isinstance(table, InputTable) and table.stores:
            if isinstance(table.settings, spec.Changes) and table.settings.snapshot:
                self._load(table, table.settings.snapshot, report, snapshot=True)
            self._load(table, table.settings.source, report)
            if table.kind == "changes":
                State(self._warehouse, table).refresh()
        elif isinstance(table, RollupTable):
            rollup = rollup_of(self._warehouse, table, self._connections)
            report.waiting_for = rollup.waiting_for()
            for change in () if report.waiting_for else rollup.refresh():
                report.add(change)

    def rebuild(self, table: AnyTable, interval: Interval, report: Report) -> None:
        """Works from stored rows, so a table of files has nothing to rebuild."""
        if isinstance(table, RollupTable):
            rollup = rollup_of(self._warehouse, table, self._connections)
            report.waiting_for = rollup.waiting_for()
            if not report.waiting_for:
                report.add(rollup.rebuild(interval))
        elif isinstance(table, InputTable):
            source = table.settings.source
            if table.stores and not isinstance(source, spec.FileSource):
                Copier(self._warehouse, table, source, self._connections, report).reread(interval)
            if table.kind == "changes":
                report.add(State(self._warehouse, table).refresh(replay=True))

    def retire(self, table: AnyTable) -> None:
        """Applies the `keep` of a table, or of the one that it rolls up, if it now can be."""
        tables = self._pipeline.tables
        kept = tables.get(table.input.name) if isinstance(table, RollupTable) else table
        if isinstance(kept, InputTable):
            rollups = [t for t in tables.values() if isinstance(t, RollupTable)]
            retire(self._warehouse, kept, [r for r in rollups if r.input.name == kept.name])

    def _load(
        self, table: InputTable, source: spec.Source, report: Report, *, snapshot: bool = False
    ) -> None:
        if isinstance(source, spec.FileSource):
            loader = loader_of(
                self._warehouse, self._pipeline, table, source, report, snapshot=snapshot
            )
            loader.load(self._progress)
        else:
            Copier(self._warehouse, table, source, self._connections, report).load(
                snapshot=snapshot
            )
