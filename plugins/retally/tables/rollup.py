"""Keeps a rollup equal to a recompute of its inputs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from retally.errors import PipelineError
from retally.pipeline.buckets import Interval, Span
from retally.pipeline.plan import RollupTable, Store
from retally.tables.diff import VERIFY_TOLERANCE
from retally.tables.feed import Feed, has_moved
from retally.tables.rollup_rows import RollupRows
from retally.tables.step import Change, commit_time, ledger_of, step
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Head, Ledger
from retally.warehouse.scope import EVERYTHING, Scope


class Rollup(ABC):
    """What all rollups share, wherever their input's rows are."""

    def __init__(self, warehouse: Warehouse, table: RollupTable) -> None:
        self._warehouse = warehouse
        self._table = table
        self._store = table.store

    def waiting_for(self) -> str | None:
        """The input that has never been filled, if there is one."""
        table = self._table
        joined = [join.relation.origin for join in table.joins]
        stores = [origin for origin in (table.input.origin, *joined) if isinstance(origin, Store)]
        for store in stores:
            if (
                store.kind in ("lookup", "rollup")
                and not ledger_of(self._warehouse, store).head.filled
            ):
                return store.name
        return None

    @abstractmethod
    def refresh(self) -> Iterator[Change | None]:
        """Takes in what is new, and gives each step's change."""

    def rebuild(self, interval: Interval) -> Change | None:
        """Recomputes the buckets that a range touches. Without a range, all but the frozen."""

        def decide(ledger: Ledger) -> Change:
            head = ledger.head
            frozen = self.frozen(head)
            is_named = self._table.buckets and not interval.is_unbounded
            if is_named and frozen and (interval.start or datetime.min) < frozen:
                raise PipelineError(
                    f"the buckets before {frozen} are frozen, as their rows are gone; "
                    "rebuild from there on"
                )
            return self._recomputed(ledger, Scope.of(interval))

        return step(self._warehouse, self._store, decide)

    def differences(self) -> str:
        """The delta that a recompute would apply."""
        head = ledger_of(self._warehouse, self._store).head
        return self._rows(head, self._joins()).recompute(EVERYTHING, tolerance=VERIFY_TOLERANCE)

    @abstractmethod
    def frozen(self, head: Head) -> datetime | None:
        """The time before which the input's rows cannot be relied on to be there."""

    @abstractmethod
    def _rows(self, head: Head, joins: list[Feed]) -> RollupRows: ...

    @abstractmethod
    def _recomputed(self, ledger: Ledger, scope: Scope) -> Change: ...

    def _joins(self) -> list[Feed]:
        return [
            Feed(self._warehouse, join.relation, list(join.relation.columns))
            for join in self._table.joins
        ]

    def _change(self, before: Head, head: Head, delta: str | None, feeds: list[Feed]) -> Change:
        """Books the delta's changes to closed buckets, and then moves the closing mark."""
        warehouse, table = self._warehouse, self._table
        backlog = head.backlog or any(feed.head.provisional for feed in feeds)
        cursors = {feed.store.name: feed.head.cursor for feed in feeds}
        head = replace(head, cursors=cursors, backlog=backlog)
        if delta and before.closed:
            head = replace(head, committed_at=commit_time(before))
            delta = warehouse.sql(
                "rollup/book_adjustments",
                rollup=table,
                delta=warehouse.materialise(delta),
                closed=before.closed,
                booked_at=head.committed_at,
            )
        grace = table.settings.close_after
        if grace is not None and table.buckets and head.clock and not backlog:
            closed = table.buckets.floor(Span.parse(grace).before(head.clock))
            head = replace(head, closed=max(closed, before.closed or closed))
        read = tuple((feed.store, feed.head) for feed in feeds) if delta else ()
        return Change(head, warehouse.delta(self._store, delta) if delta else None, read)


class StoredRollup(Rollup):
    """A rollup of a table that Retally stores, and whose deltas it follows."""

    def refresh(self) -> Iterator[Change | None]:
        yield step(self._warehouse, self._store, lambda ledger: self._decide(ledger.head, None))

    def freeze(self) -> None:
        """Moves the totals of the rows that the input is about to drop into the frozen base."""

        def decide(ledger: Ledger) -> Change | None:
            head, source = ledger.head, self._input()
            horizon = source.head.horizon
            if horizon == head.frozen:
                return None
            delta = self._rows(head, []).freeze(Scope.of(Interval(head.frozen, horizon)))
            return Change(
                replace(head, frozen=horizon),
                self._warehouse.delta(self._store, delta),
                read=((source.store, source.head),),
            )

        if "_base" in self._store.columns:
            step(self._warehouse, self._store, decide)

    def frozen(self, head: Head) -> datetime | None:
        source, buckets = self._input().head, self._table.buckets
        if not (buckets and head.filled and source.horizon and source.expiry):
            return head.frozen
        # A rollup that was added after a drop may have a bucket that lost rows, yet is still open.
        return min(buckets.ceil(source.horizon), buckets.floor(source.expiry))

    def _recomputed(self, ledger: Ledger, scope: Scope) -> Change:
        return self._decide(ledger.head, scope)

    def _decide(self, head: Head, wanted: Scope | None) -> Change:
        source, joins = self._input(), self._joins()
        self._check_base(head, source.head)
        rows, cursor = self._rows(head, joins), head.cursors.get(source.store.name)
        is_behind = cursor != source.head.cursor
        changes = source.changes(cursor) if is_behind else None
        delta = None
        if not source.head.changed and not head.changed:
            pass  # Nothing has ever been loaded.
        elif (is_behind and not changes) or has_moved(head, joins):
            delta = rows.recompute(EVERYTHING)
        elif wanted:
            delta = rows.recompute(Scope.union([wanted, changes.scope]) if changes else wanted)
        elif changes:
            delta = rows.apply(changes)
        followed = replace(head, clock=source.head.clock, backlog=False, filled=True)
        if not head.filled and "_base" in self._store.columns:
            followed = replace(followed, frozen=source.head.dropped)
        return self._change(head, followed, delta, [source, *joins])

    def _check_base(self, head: Head, source: Head) -> None:
        has_base = "_base" in self._store.columns and head.filled
        if has_base and source.dropped and source.dropped > (head.frozen or datetime.min):
            raise PipelineError(
                f"{self._table.input.name} dropped rows while this rollup was out of the pipeline, "
                "so its totals cannot be kept right; give it a new name to start afresh"
            )

    def _input(self) -> Feed:
        return Feed(self._warehouse, self._table.input, self._table.reads)

    def _rows(self, head: Head, joins: list[Feed]) -> RollupRows:
        joined = [join.rows() for join in joins]
        return RollupRows(
            self._warehouse, self._table, self._input().rows, joined, self.frozen(head)
        )
