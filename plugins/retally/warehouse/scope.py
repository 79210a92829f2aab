"""The times that a statement need look at."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from msgspec import Struct

from retally.pipeline.buckets import Buckets, Interval

MAX_INTERVALS = 12
_BRIDGED_GAP = timedelta(hours=1)
_TICK = timedelta(microseconds=1)


class Scope(Struct, frozen=True):
    """Several intervals, so that one row that is years late does not widen a run to years."""

    intervals: tuple[Interval, ...] = ()
    untimed: bool = False
    """Whether rows whose time is NULL are in it."""

    @classmethod
    def covering(cls, intervals: Iterable[Interval], *, untimed: bool = False) -> Scope:
        """A scope that holds all these intervals, and as little else as a few can."""
        merged: list[Interval] = []
        for interval in sorted(intervals, key=lambda item: item.start or datetime.min):
            if merged and _gap(merged[-1], interval) <= _BRIDGED_GAP:
                merged[-1] = merged[-1].hull(interval)
            elif not interval.is_empty:
                merged.append(interval)
        if len(merged) > MAX_INTERVALS:
            by_gap = sorted(range(1, len(merged)), key=lambda at: _gap(merged[at - 1], merged[at]))
            cuts = [0, *sorted(by_gap[1 - MAX_INTERVALS :]), len(merged)]
            merged = [merged[first].hull(merged[stop - 1]) for first, stop in pairwise(cuts)]
        return cls(tuple(merged), untimed)

    @classmethod
    def spanning(cls, ranges: Iterable[tuple[Any, ...]]) -> Scope:
        """From pairs of a first and a last time, both None for the untimed rows."""
        listed = list(ranges)
        timed = [
            Interval(first, last + _TICK if last < datetime.max else None)
            for first, last in listed
            if first
        ]
        return cls.covering(timed, untimed=len(timed) < len(listed))

    @classmethod
    def of(cls, interval: Interval) -> Scope:
        """NULL sorts first, so an interval without a start has the untimed rows."""
        return cls.covering([interval], untimed=interval.start is None)

    @classmethod
    def union(cls, scopes: Iterable[Scope]) -> Scope:
        listed = list(scopes)
        intervals = (interval for scope in listed for interval in scope.intervals)
        return cls.covering(intervals, untimed=any(scope.untimed for scope in listed))

    @property
    def is_everything(self) -> bool:
        return self == EVERYTHING

    def widen(self, buckets: Buckets) -> Scope:
        """Whole buckets. Bridging a gap between whole buckets adds only whole buckets."""
        return self.covering(map(buckets.widen, self.intervals), untimed=self.untimed)

    def since(self, start: datetime | None) -> Scope:
        if start is None:
            return self
        clipped = (interval.intersect(Interval(start)) for interval in self.intervals)
        return Scope(tuple(interval for interval in clipped if not interval.is_empty))


EVERYTHING = Scope((Interval(),), untimed=True)


def _gap(earlier: Interval, later: Interval) -> timedelta:
    return later.start - earlier.end if later.start and earlier.end else timedelta()
