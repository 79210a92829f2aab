"""Time buckets in SQL, step for step as pipeline/buckets.py has them in Python.

Instants and wall-clock times are whole seconds since 1970.
"""

from retally.pipeline.buckets import ORIGIN, ORIGIN_YEAR, Buckets
from retally.pipeline.types import Dialect, literal
from retally.pipeline.zones import DAY

_MICROSECONDS = 1_000_000
# Division rounds towards zero, so a time is first moved past it by more seconds than any has.
_LIFT = 10**11


def bucket_sql(buckets: Buckets, operand_sql: str, dialect: Dialect) -> str:
    """The UTC start of the bucket that holds a timestamp."""
    clock = Clock(dialect, buckets.timezone)
    instant = clock.seconds(operand_sql)
    if (offset := buckets.steady_offset) is not None:
        return clock.timestamp(_floor_at(buckets, clock, instant, str(offset)))
    floor = _floor_to_days if buckets.is_whole_days else _floor_by_clock
    start = floor(buckets, clock, instant)
    if settled := buckets.settled:
        # Asking for offsets is slow, and needless once a zone has stopped moving its buckets.
        since, offset = settled
        recent = _floor_at(buckets, clock, instant, str(offset))
        start = f"CASE WHEN {instant} >= {since} THEN {recent} ELSE {start} END"
    return clock.timestamp(start)


class Clock:
    """SQL that goes between timestamps and seconds, and reads a zone's clock."""

    def __init__(self, dialect: Dialect, timezone: str = "UTC") -> None:
        self.on_hive = dialect == "hive"
        self._zone = literal(timezone, dialect)

    def seconds(self, timestamp: str) -> str:
        if self.on_hive:
            return f"to_unix_timestamp({timestamp})"
        lifted = f"epoch_us({timestamp}) + {_LIFT * _MICROSECONDS}"
        return f"(({lifted}) // {_MICROSECONDS} - {_LIFT})"

    def timestamp(self, seconds: str) -> str:
        if self.on_hive:
            return f"CAST(from_unixtime({seconds}) AS timestamp)"
        return f"make_timestamp(CAST({seconds} AS bigint) * {_MICROSECONDS})"

    def floor(self, number: str, width: int | str, origin: int) -> str:
        """The last multiple of `width`, counted from `origin`, that is not above `number`."""
        div = "DIV" if self.on_hive else "//"
        if isinstance(width, int):
            lift = str((_LIFT // width + 1) * width - origin)
        else:
            lift = f"(({_LIFT} {div} {width} + 1) * {width} - {origin})"
        return f"(({number} + {lift}) {div} {width} * {width} - {lift})"

    def floor_to_months(self, timestamp: str, months: int) -> str:
        start = f"date_trunc('month', {timestamp})"
        if self.on_hive:  # whose trunc() can give 1970 when it runs in vectors
            start = f"date_add(CAST({timestamp} AS date), 1 - day({timestamp}))"
        if months > 1:
            month = f"((year({timestamp}) - {ORIGIN_YEAR}) * 12 + month({timestamp}) - 1)"
            past = f"CAST(({month} + {12 * ORIGIN_YEAR * months}) % {months} AS int)"
            start = (
                f"add_months({start}, -{past})" if self.on_hive else f"{start} - to_months({past})"
            )
        return f"CAST({start} AS timestamp)"

    def local(self, timestamp: str) -> str:
        """What the zone's clock shows at a UTC timestamp."""
        if self.on_hive:
            return f"from_utc_timestamp({timestamp}, {self._zone})"
        return f"timezone({self._zone}, make_timestamptz(epoch_us({timestamp})))"

    def wall(self, instant: str) -> str:
        return self.seconds(self.local(self.timestamp(instant)))

    def offset(self, instant: str) -> str:
        return f"({self.wall(instant)} - ({instant}))"

    def first_instant(self, wall: str) -> str:
        if self.on_hive:
            return self.seconds(f"to_utc_timestamp({self.timestamp(wall)}, {self._zone})")
        # DuckDB's own conversion takes the later of a repeated time.
        before, after = self.wall(f"{wall} - {DAY}"), self.wall(f"{wall} + {DAY}")
        earliest = f"2 * {wall} - greatest({before} + {DAY}, {after} - {DAY})"
        return f"({wall} - {self.offset(earliest)})"


def _floor_at(buckets: Buckets, clock: Clock, instant: str, offset: str) -> str:
    wall = instant if offset == "0" else f"{instant} + {offset}"
    if buckets.every.seconds:
        start = clock.floor(wall, buckets.every.seconds, ORIGIN)
    else:
        start = clock.seconds(clock.floor_to_months(clock.timestamp(wall), buckets.every.months))
    return start if offset == "0" else f"({start} - {offset})"


def _floor_to_days(buckets: Buckets, clock: Clock, instant: str) -> str:
    wall = clock.wall(instant)
    if not buckets.zone.jumps_over_midnight:
        return clock.first_instant(_floor_at(buckets, clock, wall, "0"))
    furthest = f"greatest({wall}, {clock.wall(f'{instant} - {DAY}')} + {DAY})"
    midnight = _floor_at(buckets, clock, furthest, "0")
    start = clock.first_instant(midnight)
    earlier = clock.first_instant(_floor_at(buckets, clock, f"{midnight} - 1", "0"))
    return f"CASE WHEN {start} <= {instant} THEN {start} ELSE {earlier} END"


def _floor_by_clock(buckets: Buckets, clock: Clock, instant: str) -> str:
    now = clock.offset(instant)
    start = _floor_at(buckets, clock, instant, now)
    before = clock.offset(start)
    latest = _floor_at(buckets, clock, instant, before)
    reached = clock.offset(f"{latest} - CAST({now} > {before} AS int)")
    return (
        f"CASE WHEN {before} = {now} THEN {start} WHEN {reached} = {before} THEN {latest}"
        f" ELSE {_floor_at(buckets, clock, start, before)} END"
    )
