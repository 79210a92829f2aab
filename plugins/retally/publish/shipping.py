"""Works out what a copy lacks, sends it, and records how far the copy has come."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from retally.clients.connections import Lookup
from retally.errors import DataError, RetallyError
from retally.pipeline.buckets import Interval, utcnow
from retally.pipeline.plan import Copy, Pipeline
from retally.publish.attempts import Attempt, earliest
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
        since = None if everything else earliest([reached, *state.unfinished.values()])
        if since == head.cursor and state == self._advanced(state, head):
            return
        if publisher.overwrites_blindly:
            self._send_blindly(publisher, Attempt(utcnow().isoformat(), since, state), report)
            return
        if since is None:
            # The stamp outranks whatever is there, and a copy left half-filled has no cursor.
            self._record(lambda now: replace(now, cursor=None), fresh_stamp=True)
        head = self._send(publisher, since, state, report)
        # An attempt that was overtaken moves the cursor back, which costs only a repeat.
        self._record(lambda now: self._advanced(now, head), publisher)

    def _send_blindly(self, publisher: Publisher, attempt: Attempt, report: Report) -> None:
        self._record(attempt.started)
        try:
            head = self._send(publisher, attempt.since, attempt.before, report)
        except RetallyError as error:
            is_settled = isinstance(error, DataError | LostRace)
            with suppress(RetallyError):  # The attempt then stays unfinished, which is safe.
                self._record(attempt.stopped if is_settled else attempt.broke_off)
            raise
        sent = self._advanced(CopyState(), head)
        found = self._record(lambda now: attempt.finished(now, sent), publisher)
        if attempt.overlapped(found) and found.cursor != head.cursor:
            raise LostRace("another run was sending other rows to this copy at the same time")

    def _send(
        self, publisher: Publisher, since: Cursor | None, state: CopyState, report: Report
    ) -> Head:
        with self._shipment(since, state) as (shipment, head):
            publisher.send(shipment)
            [(report.added, report.removed)] = shipment.db.sql(
                render("count_signs", "duckdb", rows=shipment.rows)
            ).fetchall()
        return head

    def _advanced(self, state: CopyState, head: Head) -> CopyState:
        return replace(state, layout=self._layout, cursor=head.cursor, horizon=head.horizon)

    def _record(
        self,
        update: Callable[[CopyState], CopyState],
        finishing: Publisher | None = None,
        *,
        fresh_stamp: bool = False,
    ) -> CopyState:
        """Commits an update of the copy's state, and gives the state that it replaced."""
        name, found = self._copy.name, []

        def decide(ledger: Ledger) -> Change:
            head = ledger.head
            found.append(head.copies.get(name, CopyState()))
            head = replace(head, copies=head.copies | {name: update(found[-1])})
            return Change(replace(head, committed_at=commit_time(head)) if fresh_stamp else head)

        with self._warehouse(write=True) as warehouse:
            if finishing:
                finishing.finish(warehouse)
            step(warehouse, self._copy.store, decide)
        return found[-1]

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
