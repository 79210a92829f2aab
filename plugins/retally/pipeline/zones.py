"""What buckets need to know of a time zone. Times here are whole seconds since 1970."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

from retally.errors import PipelineError

DAY = 86_400

_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)


def to_seconds(ts: datetime) -> int:
    return (ts - _EPOCH) // _SECOND


_FIRST, _LAST = to_seconds(datetime.min), to_seconds(datetime.max)
# Zones kept mean solar time before these years, and repeat their last rule after them.
_HISTORY = range(to_seconds(datetime(1900, 1, 1)), to_seconds(datetime(2040, 1, 1)), 7 * DAY)
LAST_YEARS = _HISTORY.stop - 2 * 365 * DAY  # a change after this is one that comes every year


def from_seconds(seconds: int) -> datetime:
    """The time, or the nearer end of datetime's range."""
    return datetime.max if seconds > _LAST else _EPOCH + max(seconds, _FIRST) * _SECOND


class Zone:
    def __init__(self, name: str) -> None:
        self._rules = UTC if name == "UTC" else ZoneInfo(name)

    def offset(self, instant: int) -> int:
        """How far the wall clock is ahead of UTC."""
        in_range = min(max(instant, _FIRST + DAY), _LAST - DAY)
        return (datetime.fromtimestamp(in_range, self._rules).utcoffset() or timedelta()) // _SECOND

    def first_instant(self, wall: int) -> int:
        """When the clock first shows `wall`. A time that it skips is read by the old clock."""
        ahead = max(self.offset(wall - DAY), self.offset(wall + DAY))
        return wall - self.offset(wall - ahead)

    @cached_property
    def changes(self) -> list[int]:
        """The instants at which the clock is changed."""
        if self._rules is UTC:
            return []
        samples = pairwise((at, self.offset(at)) for at in _HISTORY)
        return [self._change_in(range(a, b)) for (a, old), (b, new) in samples if old != new]

    @cached_property
    def offsets(self) -> set[int]:
        return {self.offset(at) for at in (_HISTORY.start, *self.changes)}

    @cached_property
    def jumps_over_midnight(self) -> bool:
        """Whether the clock has ever been moved from one side of a midnight to the other."""
        jumps = (sorted((at + self.offset(at - 1), at + self.offset(at))) for at in self.changes)
        return any(low // DAY != (high - 1) // DAY for low, high in jumps)

    def _change_in(self, instants: range) -> int:
        old = self.offset(instants.start)
        return instants.start + bisect_left(instants, True, key=lambda at: self.offset(at) != old)


@cache
def zone_named(name: str) -> Zone:
    try:
        # The system's files also hold names that are no zone to the engines.
        if name not in ("localtime", "posixrules") and not name.startswith(("posix/", "right/")):
            return Zone(name)
    except KeyError, ValueError, OSError:
        pass
    import difflib

    nearest = difflib.get_close_matches(name, available_timezones(), n=1, cutoff=0)[0]
    raise PipelineError(f"unknown time zone '{name}'; the nearest is '{nearest}'")
