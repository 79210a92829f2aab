"""What to ask of a source whose rows are copied: which columns, and which values of its time."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from retally.errors import unknown
from retally.pipeline.buckets import Interval
from retally.pipeline.shape import Shape
from retally.sources.inputs import inputs
from retally.sources.scans import fold

type Bound = int | date | datetime | None
type Stored = Literal["timestamp", "date", "number"]

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {
    "epoch_s": timedelta(seconds=1),
    "epoch_ms": timedelta(milliseconds=1),
    "epoch_us": _MICROSECOND,
}


def wanted_columns(shape: Shape, present: Iterable[str]) -> list[str]:
    """The source's own names for the columns that are read, whole or by a dotted path."""
    names = list(present)
    folded = set(map(fold, names))
    for field in shape.fields:
        if not (field.expr or field.optional or folded & _readings(field.source)):
            raise unknown("column", field.source, names)
    wanted = {name for each in inputs(shape) for path in each.paths for name in _readings(path)}
    return [name for name in names if fold(name) in wanted]


def _readings(path: str) -> set[str]:
    return {fold(path), fold(path.partition(".")[0])}


@dataclass(frozen=True)
class TimeColumn:
    """A source's column whose order is that of the events' time."""

    name: str
    stored: Stored
    unit: timedelta

    @classmethod
    def find(cls, shape: Shape, kinds: dict[str, Stored | None]) -> TimeColumn | None:
        """None if the time is computed or is text, so that the source cannot filter by it."""
        field = next((f for f in shape.fields if f.name == shape.time and not f.expr), None)
        for name, stored in kinds.items():
            if field and stored and fold(name) == fold(field.source):
                units = {"timestamp": _MICROSECOND, "date": _DAY}
                unit = units.get(stored) or _UNITS.get(field.format or "")
                return cls(name, stored, unit) if unit else None
        return None

    def bounds(self, interval: Interval) -> tuple[Bound, Bound]:
        """A half-open range of stored values that has all of `interval`."""
        start, end = interval.start, interval.end
        return (
            self._value((start - _EPOCH) // self.unit) if start else None,
            self._value(-((_EPOCH - end) // self.unit)) if end else None,
        )

    def time_of(self, value: object) -> datetime | None:
        """The time of a number or of ISO text, unless it is out of range."""
        try:
            if self.stored == "number":
                return _EPOCH + int(value) * self.unit  # type: ignore[call-overload, no-any-return]
            return datetime.fromisoformat(str(value)).replace(tzinfo=None)
        except TypeError, ValueError, OverflowError:
            return None

    def _value(self, units: int) -> Bound:
        if self.stored == "number":
            return units
        time = _EPOCH + units * self.unit
        return time.date() if self.stored == "date" else time
