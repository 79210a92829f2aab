"""Works out what a copy lacks, sends it, and records how far the copy has come."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from retally.clients.connections import Lookup
from retally.pipeline.buckets import Interval, parse_time, utcnow
from retally.pipeline.plan import Copy, Pipeline
from retally.publish.publisher import Publisher, Shipment, open_publisher
from retally.tables.diff import exchange
from retally.tables.feed import changes_since
from retally.tables.report import Report
from retally.tables.step import Change, LostRace, commit_time, confirm, ledger_of, step
from retally.warehouse.base import Row, Warehouse
from retally.warehouse.connect import open_warehouse
from retally.warehouse.ledger import CopyState, Cursor, Head, Ledger
from retally.warehouse.local import duckdb_errors, local_engine
from retally.warehouse.scope import Scope
from retally.warehouse.templates import render

MAX_RACES = 20
STALL_LIMIT = timedelta(hours=6)
"""An attempt that began longer ago than this is taken to be dead."""
_MEMORY_LIMIT = "256MB"


@dataclass(frozen=True)
class Differences:
    count: int
    columns: list[str]
    first: list[Row]


class Shipper:
    """Holds the warehouse only to read and to record, so that a slow target holds nobody up."""

    def __init__(self, pipeline: Pipeline, copy: Copy, connections: Lookup) -> None:
        self._pipeline = pipeline
        self._copy = copy
        self._connections = connections
        self._layout = xxh3_64_hexdigest(
            msgspec.json.encode([copy.target, copy.relation.columns, copy.relation.key])
        )

    def publish(self, report: Report, *, everything: bool = False) -> None:
        with duckdb_errors(), self._publisher() as publisher:
            for races_left in reversed(range(MAX_RACES)):
                try:
                    self._attempt(publisher, report, everything)
                    break
                except LostRace:
                    if not races_left:
                        raise

    def differences(self, limit: int) -> Differences:
        with self._publisher() as publisher, self._shipment(None, CopyState()) as (shipment, _):
            rows, db = publisher.compare(shipment), shipment.db
            db.execute(render("create_work", "duckdb", table="differences", select=rows))
            first = db.table("differences").order("ALL").limit(limit)
            return Differences(len(db.table("differences")), first.columns, first.fetchall())

    def _attempt(self, publisher: Publisher, report: Report, everything: bool) -> None:
        with self._warehouse(write=False) as warehouse:
            head = ledger_of(warehouse, self._copy.store).head
        if self._copy.store.kind == "rollup" and not head.filled:
            return  # It is waiting or being rebuilt, and its emptiness is not to be copied.
        state = head.copies.get(self._copy.name, CopyState())
        reached = publisher.prepare(state.cursor if state.layout == self._layout else None)
        cursors = [reached, *state.unfinished.values()]
        since = None if everything or not all(cursors) else min(filter(None, cursors), key=_batch)
        if since == head.cursor and state == self._advanced(state, head):
            return
        began = utcnow().isoformat()
        if publisher.overwrites_blindly:
            self._record(lambda now: replace(now, unfinished=now.unfinished | {began: since}))
        elif since is None:
            self._record(lambda now: now, fresh_stamp=True)  # To outrank whatever is there.
        with self._shipment(since, state) as (shipment, head):
            publisher.send(shipment)
            [(came, left)] = shipment.db.sql(
                render("count_signs", "duckdb", rows=shipment.rows)
            ).fetchall()
        report.added, report.removed = came, left
        self._record(lambda now: self._finished(now, head, began, state), publisher)

    def _advanced(self, state: CopyState, head: Head) -> CopyState:
        return replace(state, layout=self._layout, cursor=head.cursor, horizon=head.horizon)

    def _finished(self, now: CopyState, head: Head, began: str, before: CopyState) -> CopyState:
        """An attempt that was overtaken moves the cursor back, so that its keys are sent again."""
        cutoff = parse_time(began) - STALL_LIMIT
        dead = {at for at in before.unfinished if parse_time(at) < cutoff}
        unfinished = {at: since for at, since in now.unfinished.items() if at not in {began, *dead}}
        return replace(self._advanced(now, head), unfinished=unfinished)

    def _record(
        self,
        update: Callable[[CopyState], CopyState],
        finishing: Publisher | None = None,
        *,
        fresh_stamp: bool = False,
    ) -> None:
        name = self._copy.name

        def decide(ledger: Ledger) -> Change:
            head = ledger.head
            head = replace(
                head, copies=head.copies | {name: update(head.copies.get(name, CopyState()))}
            )
            return Change(replace(head, committed_at=commit_time(head)) if fresh_stamp else head)

        with self._warehouse(write=True) as warehouse:
            if finishing:
                finishing.finish(warehouse)
            step(warehouse, self._copy.store, decide)

    @contextmanager
    def _shipment(self, since: Cursor | None, state: CopyState) -> Iterator[tuple[Shipment, Head]]:
        store, relation = self._copy.store, self._copy.relation
        with local_engine() as (db, folder):
            db.execute(f"SET memory_limit = '{_MEMORY_LIMIT}'")
            file = folder / "shipment.parquet"
            with self._warehouse(write=False) as warehouse:
                ledger = ledger_of(warehouse, store)
                head = ledger.head
                changes = changes_since(warehouse, store, ledger, since, net=False)
                expired = None
                if changes and head.horizon != state.horizon:
                    expired = warehouse.rows(store, Scope.of(Interval(state.horizon, head.horizon)))
                signed = warehouse.sql(
                    "select_shipment",
                    store=store,
                    rows=changes.sql
                    if changes
                    else exchange(warehouse, store, None, warehouse.rows(store)),
                    expired=expired,
                    horizon=head.horizon,
                )
                shown = warehouse.sql(
                    "select_relation",
                    relation=relation,
                    rows=signed,
                    columns=relation.columns,
                    extra=["_sign"],
                )
                warehouse.export(shown, relation.columns | {"_sign": "int"}, file)
                confirm(warehouse, [(store, head)])
            rows = render("select_parquet", "duckdb", file=str(file))
            stamp = head.committed_at or commit_time(head)
            yield Shipment(db, folder, rows, since if changes else None, head.cursor, stamp), head

    def _publisher(self) -> AbstractContextManager[Publisher]:
        return open_publisher(self._pipeline, self._copy, self._connections)

    def _warehouse(self, *, write: bool) -> AbstractContextManager[Warehouse]:
        return open_warehouse(self._pipeline, self._connections, write=write)


def _batch(cursor: Cursor) -> int:
    return cursor.batch
