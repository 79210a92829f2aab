"""The part of a Cassandra partition key that is a bucket of time, such as a day."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from retally.errors import PipelineError, unknown
from retally.pipeline import spec
from retally.pipeline.buckets import Interval, utcnow
from retally.polled.selection import TimeColumn

MAX_STEPS = 20_000
"""Over more days, hours or minutes than this, a scan is the cheaper."""

_SLACK = timedelta(days=1)  # A bucket may follow a local clock.
_STEPS = {"%M": timedelta(minutes=1), "%H": timedelta(hours=1)}
_WEEKS = ("%U", "%V", "%W")
_TIMES = ("date", "timestamp")
_TEXTS = ("text", "varchar", "ascii")
_NUMBERS = ("smallint", "int", "bigint", "varint")


@dataclass(frozen=True)
class TimeBuckets:
    column: str
    type: str
    format: str

    @classmethod
    def find(
        cls, declared: spec.Partition | None, key: dict[str, str], time: TimeColumn | None
    ) -> TimeBuckets | None:
        """`key` has the partition key's types. A date in it that is the time needs no declaring."""
        if not declared and time and key.get(time.name) == "date":
            declared = spec.Partition(column=time.name)
        if not declared:
            return None
        column = declared.column if declared.column in key else declared.column.lower()
        if column not in key:
            raise unknown("column of the partition key", declared.column, key).within("partition")
        if key[column] not in (*_TIMES, *_TEXTS, *_NUMBERS):
            raise PipelineError(f"partition: {column} is a {key[column]}, which names no time")
        return cls(column, key[column], declared.format)

    def within(self, interval: Interval) -> list[object]:
        """The buckets that may have an interval's rows, or none if they are too many to name.

        Rows that are more than a day ahead of the clock are left to the sweep.
        """
        if not interval.start:
            return []
        step = next((s for code, s in _STEPS.items() if code in self.format), timedelta(days=1))
        steps = ((interval.end or utcnow()) - interval.start + 2 * _SLACK) // step + 2
        if steps > MAX_STEPS:
            return []
        times = (interval.start - _SLACK + n * step for n in range(steps))
        return list(map(self._value, dict.fromkeys(time.strftime(self.format) for time in times)))

    def check(self, stored: object) -> None:
        """With the wrong format, polls would ask for partitions that do not exist."""
        if not self._could_give(str(stored)):
            raise PipelineError(
                f"partition: {self.column} has the value '{stored}', "
                f"which the format {self.format} would not give"
            )

    def _could_give(self, text: str) -> bool:
        is_time = self.type in _TIMES
        if not is_time and any(code in self.format for code in _WEEKS):
            return True  # A week's number cannot be read back.
        try:
            time = datetime.fromisoformat(text) if is_time else datetime.strptime(text, self.format)
        except ValueError:
            return False
        return str(self._value(time.strftime(self.format))) == text

    def _value(self, name: str) -> object:
        if self.type in _TIMES:
            time = datetime.strptime(name, self.format)
            return time.date() if self.type == "date" else time
        if self.type in _NUMBERS and not name.isdigit():
            raise PipelineError(f"partition: {self.column} is a number: give a format like %Y%m%d")
        return int(name) if self.type in _NUMBERS else name
