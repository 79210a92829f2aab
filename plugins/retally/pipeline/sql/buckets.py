"""Time buckets in SQL, step for step as pipeline/buckets.py has them in Python.

The arithmetic is on whole seconds since 1970, and asks the engine only for a zone's offset, since
the engines disagree about which instant a repeated local time is.
"""

from datetime import datetime

from retally.pipeline.buckets import ORIGIN, ORIGIN_YEAR, Buckets
from retally.pipeline.types import Dialect, literal
from retally.pipeline.zones import DAY, to_seconds

_MICROSECONDS = 1_000_000


def bucket_sql(buckets: Buckets, operand_sql: str, dialect: Dialect) -> str:
    """The UTC start of the bucket that holds a timestamp."""
    clock = Clock(dialect, buckets.timezone)
    instant = clock.seconds(operand_sql)
    if (offset := buckets.steady_offset) is not None:
        return clock.timestamp(_floor_at(buckets, clock, instant, str(offset)))
    floor = _floor_to_days if buckets.is_whole_days else _floor_by_clock
    return clock.timestamp(floor(buckets, clock, instant))


class Clock:
    """SQL that goes between timestamps and seconds, and reads a zone's clock."""

    def __init__(self, dialect: Dialect, timezone: str = "UTC") -> None:
        self.on_hive = dialect == "hive"
        self._zone = literal(timezone, dialect)

    def seconds(self, timestamp: str) -> str:
        if self.on_hive:
            return f"to_unix_timestamp({timestamp})"
        # `//` rounds towards zero, so it is given a number that is never negative.
        lift = -to_seconds(datetime.min) + 366 * DAY
        return f"((epoch_us({timestamp}) + {lift * _MICROSECONDS}) // {_MICROSECONDS} - {lift})"

    def timestamp(self, seconds: str) -> str:
        if self.on_hive:
            return f"CAST(from_unixtime({seconds}) AS timestamp)"
        return f"make_timestamp(CAST({seconds} AS bigint) * {_MICROSECONDS})"

    def modulo(self, number: str, width: str) -> str:
        if self.on_hive:
            return f"pmod({number}, CAST({width} AS bigint))"
        return f"((({number}) % {width} + {width}) % {width})"

    def wall(self, timestamp: str) -> str:
        """What the zone's clock shows at a UTC timestamp."""
        if self.on_hive:
            return f"from_utc_timestamp({timestamp}, {self._zone})"
        return f"timezone({self._zone}, make_timestamptz(epoch_us({timestamp})))"

    def offset(self, instant: str) -> str:
        return f"({self.seconds(self.wall(self.timestamp(instant)))} - ({instant}))"

    def first_instant(self, wall: str) -> str:
        ahead = f"greatest({self.offset(f'{wall} - {DAY}')}, {self.offset(f'{wall} + {DAY}')})"
        return f"({wall} - {self.offset(f'{wall} - {ahead}')})"


def _floor_at(buckets: Buckets, clock: Clock, instant: str, offset: str) -> str:
    wall = instant if offset == "0" else f"{instant} + {offset}"
    if width := buckets.every.seconds:
        return f"({instant} - {clock.modulo(f'{wall} - {ORIGIN % width}', str(width))})"
    day = clock.timestamp(wall)
    start = f"trunc({day}, 'MM')" if clock.on_hive else f"date_trunc('month', {day})"
    if buckets.every.months > 1:
        month = f"(year({day}) - {ORIGIN_YEAR}) * 12 + month({day}) - 1"
        past = f"CAST({clock.modulo(month, str(buckets.every.months))} AS int)"
        start = f"add_months({start}, -{past})" if clock.on_hive else f"{start} - to_months({past})"
    return f"({clock.seconds(f'CAST({start} AS timestamp)')} - {offset})"


def _floor_to_days(buckets: Buckets, clock: Clock, instant: str) -> str:
    now = clock.offset(instant)
    if not buckets.zone.jumps_over_midnight:
        return clock.first_instant(_floor_at(buckets, clock, f"{instant} + {now}", "0"))
    ahead = f"greatest({now}, {clock.offset(f'{instant} - {DAY}')})"
    midnight = _floor_at(buckets, clock, f"{instant} + {ahead}", "0")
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
