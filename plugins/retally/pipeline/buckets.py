"""Spans, intervals and time buckets. sql/buckets.py does the same arithmetic in SQL."""

import re
from bisect import bisect_right
from calendar import monthrange
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta
from functools import partial

from msgspec import Struct

from retally.errors import PipelineError
from retally.pipeline.zones import DAY, LAST_YEARS, Zone, from_seconds, to_seconds, zone_named

ORIGIN = to_seconds(datetime(2000, 1, 3))  # a Monday
ORIGIN_YEAR = 2000

_SECONDS = {"w": 7 * DAY, "d": DAY, "h": 3600, "m": 60, "s": 1}
_MONTHS = {"y": 12, "mo": 1}
_SPAN = re.compile(r"([0-9]{1,9}) ?(mo|[smhdwy])")
_LONGEST_MONTH = 31 * DAY


class Span(Struct, frozen=True):
    """A length of time, in either seconds or calendar months."""

    seconds: int = 0
    months: int = 0

    @classmethod
    def parse(cls, text: str) -> Span:
        if text.strip() == "0":
            return cls()
        if not (found := _SPAN.fullmatch(text.strip())):
            raise PipelineError(f"'{text}' is not a span such as 30s, 5m, 1h, 1d, 1w, 1mo or 1y")
        count, unit = int(found[1]), found[2]
        return cls(count * _SECONDS.get(unit, 0), count * _MONTHS.get(unit, 0))

    def before(self, ts: datetime) -> datetime:
        return _moved(ts, -self.seconds, -self.months)

    def after(self, ts: datetime) -> datetime:
        return _moved(ts, self.seconds, self.months)

    def __bool__(self) -> bool:
        return bool(self.seconds or self.months)

    def __str__(self) -> str:
        if not self:
            return "0"
        count, units = (self.months, _MONTHS) if self.months else (self.seconds, _SECONDS)
        return next(f"{count // size}{unit}" for unit, size in units.items() if count % size == 0)


class Interval(Struct, frozen=True):
    """The times from `start` up to, but without, `end`. None is no bound."""

    start: datetime | None = None
    end: datetime | None = None

    @property
    def is_empty(self) -> bool:
        return self.start is not None and self.end is not None and self.start >= self.end

    @property
    def is_unbounded(self) -> bool:
        return self.start is None and self.end is None

    def hull(self, other: Interval) -> Interval:
        """The smallest interval that holds both."""
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        return Interval(
            min(self.start, other.start) if self.start and other.start else None,
            max(self.end, other.end) if self.end and other.end else None,
        )

    def intersect(self, other: Interval) -> Interval:
        return Interval(
            max(filter(None, (self.start, other.start)), default=None),
            min(filter(None, (self.end, other.end)), default=None),
        )


class Buckets(Struct, frozen=True):
    """A division of all time into half-open buckets, by the wall clock of a zone.

    Buckets of whole days start when their first day first does. Others start each time that the
    clock reaches a multiple of their width, so a repeated hour is two buckets.
    """

    every: Span
    timezone: str = "UTC"

    def __post_init__(self) -> None:
        if not self.every:
            raise PipelineError("a bucket cannot be 0 wide")
        zone_named(self.timezone)

    @classmethod
    def parse(cls, every: str, timezone: str = "UTC") -> Buckets:
        return cls(Span.parse(every), timezone)

    @property
    def zone(self) -> Zone:
        return zone_named(self.timezone)

    @property
    def is_whole_days(self) -> bool:
        return self.every.seconds % DAY == 0

    @property
    def steady_offset(self) -> int | None:
        """An offset that stands for all the zone's, if changing the clock moves no bucket."""
        offsets = self.zone.offsets
        return min(offsets) if len(set(map(self._phase, offsets))) == 1 else None

    @property
    def settled(self) -> tuple[int, int] | None:
        """The second from which one offset stands for all later ones, if any, and that offset."""
        zone = self.zone
        moves = [at for at in zone.changes if self._phase(zone.offset(at - 1) - zone.offset(at))]
        if not moves or moves[-1] > LAST_YEARS:
            return None
        return self._end(moves[-1] + DAY), zone.offset(moves[-1])

    def floor(self, ts: datetime) -> datetime:
        """The start of the bucket that holds `ts`."""
        return from_seconds(self._floor(to_seconds(ts)))

    def end(self, ts: datetime) -> datetime:
        """The start of the bucket after the one that holds `ts`."""
        return from_seconds(self._end(to_seconds(ts)))

    def ceil(self, ts: datetime) -> datetime:
        return ts if self.floor(ts) == ts else self.end(ts)

    def widen(self, interval: Interval) -> Interval:
        """The whole buckets that `interval` touches."""
        if interval.is_empty:
            return interval
        start, end = interval.start, interval.end
        return Interval(start and self.floor(start), end and self.ceil(end))

    def nests_in(self, other: Buckets) -> bool:
        """Whether each of these buckets lies within one of `other`'s, from 1970 on."""
        inner, outer = self.every, other.every
        if inner.months:
            divides = bool(outer.months) and outer.months % inner.months == 0
        else:
            divides = (outer.seconds or DAY) % inner.seconds == 0
        # Between changes of either clock, one edge stands for all.
        changes = [at for at in (0, *self.zone.changes, *other.zone.changes) if at >= 0]
        edges = (find(at) for at in changes for find in (other._floor, other._end))
        return divides and all(self._floor(edge) == edge for edge in edges if edge >= 0)

    def _phase(self, offset: int) -> int:
        """How far an offset moves the buckets' edges."""
        return offset if self.is_whole_days else offset % self.every.seconds

    def _floor(self, instant: int) -> int:
        if (offset := self.steady_offset) is not None:
            return self._floor_at(instant, offset)
        return self._floor_to_days(instant) if self.is_whole_days else self._floor_by_clock(instant)

    def _end(self, instant: int) -> int:
        width = self.every.seconds + self.every.months * _LONGEST_MONTH
        later = range(instant, instant + 2 * (width + DAY))
        return instant + bisect_right(later, instant, key=self._floor)

    def _floor_at(self, instant: int, offset: int) -> int:
        """The bucket's start, if the clock were always `offset` ahead of UTC."""
        wall = instant + offset
        if not self.every.months:
            return instant - (wall - ORIGIN) % self.every.seconds
        day = from_seconds(wall)
        month = (day.year - ORIGIN_YEAR) * 12 + day.month - 1
        start = _moved(datetime(ORIGIN_YEAR, 1, 1), 0, month - month % self.every.months)
        return to_seconds(start) - offset

    def _floor_to_days(self, instant: int) -> int:
        zone = self.zone
        # A clock that was just set back may have shown the next day already.
        ahead = max(zone.offset(instant), zone.offset(instant - DAY))
        midnight = self._floor_at(instant + ahead, 0)
        start = zone.first_instant(midnight)
        return start if start <= instant else zone.first_instant(self._floor_at(midnight - 1, 0))

    def _floor_by_clock(self, instant: int) -> int:
        offset = self.zone.offset
        now = offset(instant)
        start = self._floor_at(instant, now)
        if (before := offset(start)) == now:
            return start
        # The clock changed within the bucket, which therefore began by the old clock. The
        # reading that a clock jumps forward from counts as reached.
        floor_before = partial(self._floor_at, offset=before)
        latest = floor_before(instant)
        return latest if offset(latest - (now > before)) == before else floor_before(start)


def timemachine(ts: datetime | date | str | None, minutes: int, offset: int) -> datetime | None:
    """The start of the `minutes`-wide bucket that holds `ts`, moved by `offset` buckets."""
    if ts is None or minutes is None or offset is None:
        return None
    if minutes < 1:
        raise PipelineError(f"timemachine: minutes must be at least 1, not {minutes}")
    instant = parse_time(ts) if isinstance(ts, str) else _naive_utc(ts)
    start = Buckets(Span(minutes * 60)).floor(instant)
    return _moved(start, offset * minutes * 60, 0)


def parse_time(text: str) -> datetime:
    """An ISO 8601 date or time, which is in UTC unless it has an offset."""
    try:
        return _naive_utc(datetime.fromisoformat(text.strip()))
    except ValueError, OverflowError:
        raise PipelineError(f"'{text}' is not a time such as 2026-01-05 09:00:00") from None


def utcnow() -> datetime:
    return _naive_utc(datetime.now(UTC))


def _naive_utc(ts: date) -> datetime:
    if not isinstance(ts, datetime):
        return datetime.combine(ts, time())
    return datetime.combine(ts.date(), ts.time()) - (ts.utcoffset() or timedelta())


def _moved(ts: datetime, seconds: int, months: int) -> datetime:
    """`ts` moved by the calendar, stopping at the ends of datetime's range."""
    year, month = divmod(ts.year * 12 + ts.month - 1 + months, 12)
    if MINYEAR <= year <= MAXYEAR:
        ts = ts.replace(year, month + 1, min(ts.day, monthrange(year, month + 1)[1]))
        if to_seconds(datetime.min) <= to_seconds(ts) + seconds <= to_seconds(datetime.max):
            return ts + timedelta(seconds=seconds)
    return datetime.max if seconds + months > 0 else datetime.min
