"""Date and time functions. Their arguments may be timestamps, dates or text."""

from datetime import datetime
from itertools import groupby

from retally.errors import PipelineError
from retally.pipeline.buckets import ORIGIN
from retally.pipeline.sql.arithmetic import combine, negate
from retally.pipeline.sql.buckets import Clock
from retally.pipeline.sql.casts import convert, expect
from retally.pipeline.sql.terms import OutsideSubset, Term, constant, fixed
from retally.pipeline.zones import DAY, to_seconds, zone_named

UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
PARTS = ("year", "quarter", "month", "weekofyear", "day", "dayofweek", "hour", "minute", "second")

_DEFAULT_FORMAT = "yyyy-MM-dd HH:mm:ss"
_FORMAT_CODES = {
    **{"yyyy": "%Y", "yy": "%y", "MM": "%m", "M": "%-m", "dd": "%d", "d": "%-d"},
    **{"HH": "%H", "H": "%-H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%g"},
}
_TRUNCATIONS = {
    **dict.fromkeys(("MM", "MON", "MONTH"), 1),
    **dict.fromkeys(("Q", "QUARTER"), 3),
    **dict.fromkeys(("YY", "YYYY", "YEAR"), 12),
}
_FIRST, _LAST = to_seconds(datetime.min), to_seconds(datetime.max)


def timemachine(ts: Term, minutes: Term, offset: Term) -> Term:
    minutes, offset = expect(minutes, "integer"), expect(offset, "integer")
    if isinstance(minutes.constant, int):
        if minutes.constant < 1:
            raise PipelineError(f"minutes must be at least 1, not {minutes.constant}")
        step = constant(minutes.constant * 60, ts.dialect)
    else:
        positive = minutes.then(minutes.type, f"CASE WHEN {minutes} > 0 THEN {minutes} END")
        step = combine("*", positive, constant(60, ts.dialect))
    width = step.constant if isinstance(step.constant, int) else step.sql
    clock = Clock(ts.dialect)
    start = clock.floor(unix_timestamp(ts).sql, width, ORIGIN)
    if offset.constant != 0:
        start += f" + {combine('*', offset, step)}"
    return ts.then("timestamp", clock.timestamp(start))


def part(name: str, ts: Term) -> Term:
    call = f"{name}({expect(ts, 'time')})"
    # Hive counts Sunday as 1.
    return ts.then("int", f"CAST({call}{' + 1' * (name == 'dayofweek')} AS int)", hive=call)


def to_date(ts: Term) -> Term:
    return ts if ts.type == "date" else expect(ts, "time").cast("date")


def date_add(ts: Term, days: Term) -> Term:
    day, days = to_date(ts), convert(expect(days, "integer"), "int")
    return ts.then("date", f"({day} + {days})", hive=f"date_add({day}, {days})")


def date_sub(ts: Term, days: Term) -> Term:
    return date_add(ts, negate(days))


def datediff(end: Term, start: Term) -> Term:
    end, start = to_date(end), to_date(start)
    return end.then("int", f"CAST({end} - {start} AS int)", hive=f"datediff({end}, {start})")


def last_day(ts: Term) -> Term:
    return ts.then("date", f"CAST(last_day({to_date(ts)}) AS date)")


def trunc(ts: Term, unit: Term) -> Term:
    code, day = fixed(unit, str, "the unit").upper(), to_date(ts)
    if code not in _TRUNCATIONS:
        raise OutsideSubset(f"the unit must be one of {', '.join(_TRUNCATIONS)}")
    start = Clock(ts.dialect).floor_to_months(day.sql, _TRUNCATIONS[code])
    return ts.then("timestamp", start).cast("date")


def shift(ts: Term, count: int, unit: str) -> Term:
    """`ts + INTERVAL count unit`, which is a timestamp."""
    if unit in ("month", "year"):
        interval = f"INTERVAL '{abs(count)}' {unit}"
    elif unit in UNIT_SECONDS:
        days, seconds = divmod(abs(count) * UNIT_SECONDS[unit], DAY)
        length = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        interval = f"'{days} {length}' DAY TO SECOND" if ts.on_hive else f"'{days} days {length}'"
        interval = f"INTERVAL {interval}"
    else:
        raise OutsideSubset(f"an interval cannot be counted in {unit}s")
    return ts.then("timestamp", f"({expect(ts, 'time')} {'-' if count < 0 else '+'} {interval})")


def unix_timestamp(ts: Term) -> Term:
    return ts.then("bigint", Clock(ts.dialect).seconds(expect(ts, "time").sql))


def from_unixtime(seconds: Term, pattern: Term | None = None) -> Term:
    seconds = convert(expect(seconds, "integer"), "bigint")
    in_range = f"CASE WHEN {seconds} BETWEEN {_FIRST} AND {_LAST} THEN {seconds} END"
    ts = seconds.then("timestamp", Clock(seconds.dialect).timestamp(in_range))
    return date_format(ts, pattern or constant(_DEFAULT_FORMAT, ts.dialect))


def date_format(ts: Term, pattern: Term) -> Term:
    runs = ["".join(run) for _, run in groupby(fixed(pattern, str, "the pattern"))]
    if odd := [run for run in runs if run not in _FORMAT_CODES and run[0] not in " -/:.,_"]:
        raise OutsideSubset(f"a pattern may hold {' '.join(_FORMAT_CODES)}, not {odd[0]}")
    ts, codes = expect(ts, "time"), "".join(_FORMAT_CODES.get(run, run) for run in runs)
    return ts.then("string", f"strftime({ts}, '{codes}')", hive=f"date_format({ts}, {pattern})")


def from_utc_timestamp(ts: Term, zone: Term) -> Term:
    return ts.then("timestamp", _clock(zone).local(expect(ts, "time").sql))


def to_utc_timestamp(ts: Term, zone: Term) -> Term:
    ts, clock = expect(ts, "time"), _clock(zone)
    wall = clock.seconds(ts.sql)
    earlier = f"({ts} + to_microseconds(({clock.first_instant(wall)} - {wall}) * 1000000))"
    return ts.then("timestamp", earlier, hive=f"to_utc_timestamp({ts}, {zone})")


def _clock(zone: Term) -> Clock:
    name = fixed(zone, str, "the time zone")
    zone_named(name)  # Hive would take a name that it does not know for UTC
    return Clock(zone.dialect, name)
