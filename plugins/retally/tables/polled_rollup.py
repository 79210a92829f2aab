"""A rollup of events that stay in their source, which has no deltas and so must be polled."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, partial

from msgspec.structs import replace

from retally.errors import DataError
from retally.pipeline.buckets import Buckets, Interval, Span, utcnow
from retally.pipeline.plan import InPlace, RollupTable
from retally.tables.feed import Feed, has_moved
from retally.tables.in_place import Events, Times, time_range
from retally.tables.polling import Window, history, next_window
from retally.tables.rollup import Rollup
from retally.tables.rollup_rows import RollupRows
from retally.tables.step import Change, step
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Head, Ledger, Poll
from retally.warehouse.scope import EVERYTHING, Scope


class PolledRollup(Rollup):
    def __init__(
        self, warehouse: Warehouse, table: RollupTable, origin: InPlace, events: Events
    ) -> None:
        super().__init__(warehouse, table)
        self._origin = origin
        self._events = events
        self._now = utcnow()

    def refresh(self) -> Iterator[Change | None]:
        while True:
            change = step(self._warehouse, self._store, self._decide)
            yield change
            if change is None or change.head.poll.sweep_from is None:
                return

    def frozen(self, head: Head) -> datetime | None:
        retains, buckets = self._origin.source.retains, self._table.buckets
        if not (retains and buckets and head.filled):
            return head.frozen
        forgotten = buckets.ceil(Span.parse(retains).before(self._now))
        return max(forgotten, head.frozen or forgotten)

    def _decide(self, ledger: Ledger) -> Change:
        head, joins = ledger.head, self._joins()
        times = cache(partial(self._events.times, now=self._now))
        if buckets := self._table.buckets:
            poll = Poll() if has_moved(head, joins) else head.poll
            first_time = partial(self._first, head, buckets, times)
            window = next_window(self._origin.source, poll, self._now, first_time)
        else:
            window = Window(Interval(), Poll(polled_at=self._now, swept_at=self._now))
        scope = Scope.of(window.interval)
        clock = times(scope)[1]
        followed = replace(
            head,
            poll=window.then,
            clock=max(filter(None, (clock, head.clock)), default=None),
            backlog=not window.is_last,
            filled=head.filled or window.is_last,
            frozen=self.frozen(head),
        )
        return self._change(head, followed, self._rows(head, joins).recompute(scope), joins)

    def _recomputed(self, ledger: Ledger, scope: Scope) -> Change:
        head, joins = ledger.head, self._joins()
        if has_moved(head, joins):
            scope = EVERYTHING
        return self._change(head, head, self._rows(head, joins).recompute(scope), joins)

    def _first(
        self, head: Head, buckets: Buckets, times: Callable[[Scope], Times]
    ) -> datetime | None:
        """Where a sweep in pieces starts: the oldest time, which must not have passed a bucket."""
        source, frozen = self._origin.source, self.frozen(head)
        first = times(EVERYTHING.since(frozen))[0]
        if head.rows and not source.retains:
            known = EVERYTHING.since(frozen).since(history(source).start)
            stored = self._warehouse.rows(self._store, known)
            oldest = time_range(self._warehouse, stored, self._store.time, self._now)[0]
            if oldest and (first is None or buckets.floor(first) > oldest):
                raise DataError(
                    f"{source.table} no longer has the rows of the oldest buckets, from {oldest}. "
                    "If it forgets old rows, say after how long with `retains`; if they were "
                    "deleted on purpose, `retally rebuild` removes their buckets"
                )
        return first if self._events.prunes_by_time() else None

    def _rows(self, head: Head, joins: list[Feed]) -> RollupRows:
        events, joined = self._events, [join.rows() for join in joins]
        return RollupRows(self._warehouse, events.rollup, events.rows, joined, self.frozen(head))
