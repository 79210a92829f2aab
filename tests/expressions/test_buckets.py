"""Buckets in Python, and the same edges from SQL."""

import random
from datetime import datetime, timedelta

import pendulum
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retally.errors import PipelineError
from retally.pipeline.buckets import Buckets, Interval, Span, parse_time, timemachine
from retally.pipeline.sql import bucket_sql
from retally.pipeline.zones import from_seconds, zone_named

T = datetime.fromisoformat
WIDTHS = ["30s", "5m", "40m", "1h", "2h", "6h", "36h", "1d", "3d", "1w", "1mo", "3mo", "2y"]
# Between them: a repeated and a missing midnight, a change of half an hour, one at a minute past
# midnight, and a day that never was.
ZONES = [
    *("UTC", "America/New_York", "Asia/Kathmandu", "America/Havana", "America/Sao_Paulo"),
    *("Australia/Lord_Howe", "America/St_Johns", "Pacific/Apia", "Etc/GMT+5"),
]


def instants(zone, count):
    """Times at and near changes of the clock, and others from all of history."""
    rng = random.Random(zone)
    changes = [t for t in map(from_seconds, zone_named(zone).changes) if 1970 < t.year < 2022]
    found = [T("1969-12-31 23:59:58.999999"), T("1970-01-01"), T("2000-01-02 23:59:59.999999")]
    if zone == "UTC":
        found += [T("1500-03-01 12:00:00.5"), T("9000-12-31 23:59:59.999999")]
    while len(found) < count:
        found.append(from_seconds(rng.randrange(-(10**8), 16 * 10**8)))
        if changes:
            minutes = rng.choice(
                [0, 0, 30, 60, -60, rng.randint(-90, 90), rng.randint(-2000, 2000)]
            )
            nudge = timedelta(minutes=minutes, microseconds=rng.choice([0, -1]))
            found += [rng.choice(changes) + nudge, rng.choice(changes[-22:-18] or changes) + nudge]
    return found


@pytest.mark.parametrize("zone", ZONES)
def test_sql_has_the_same_edges_as_python(engine, zone):
    times, table = instants(zone, 150), f"times_{ZONES.index(zone)}"
    engine.create(table, {"id": "int", "ts": "timestamp"}, enumerate([*times, None]))
    grids = [Buckets.parse(width, zone) for width in WIDTHS]
    floors = ", ".join(bucket_sql(grid, "ts", engine.dialect) for grid in grids)
    rows = engine.rows(f"SELECT id, {floors} FROM {table} ORDER BY id")
    expected = [*([grid.floor(ts) for grid in grids] for ts in times), [None] * len(grids)]
    assert [list(row[1:]) for row in rows] == expected


@pytest.mark.parametrize("zone", ZONES)
def test_buckets_tile_time(zone):
    for grid in (Buckets.parse(width, zone) for width in WIDTHS):
        for ts in instants(zone, 60):
            start, end = grid.floor(ts), grid.end(ts)
            assert start <= ts < end
            assert grid.floor(start) == grid.floor(end - timedelta(microseconds=1)) == start
            assert grid.floor(end) == end == grid.ceil(end)


@pytest.mark.parametrize(
    ("every", "zone", "ts", "start", "hours"),
    [
        ("1w", "UTC", "1969-12-31 23:59:59.5", "1969-12-29", 168),
        ("3mo", "UTC", "1999-12-31", "1999-10-01", 92 * 24),
        ("1h", "Asia/Kathmandu", "2024-01-01 00:00", "2023-12-31 23:15", 1),
        ("1h", "America/New_York", "2024-11-03 05:30", "2024-11-03 05:00", 1),
        ("1h", "America/New_York", "2024-11-03 06:30", "2024-11-03 06:00", 1),
        ("2h", "America/New_York", "2024-11-03 06:30", "2024-11-03 04:00", 3),
        ("2h", "America/New_York", "2024-03-10 07:30", "2024-03-10 07:00", 1),
        ("6h", "America/New_York", "2024-03-10 08:00", "2024-03-10 05:00", 5),
        ("1d", "America/New_York", "2024-03-10 12:00", "2024-03-10 05:00", 23),
        ("1d", "America/New_York", "2024-11-03 12:00", "2024-11-03 04:00", 25),
        ("1d", "America/Havana", "2020-11-01 05:30", "2020-11-01 04:00", 25),
        ("1d", "America/Sao_Paulo", "2018-11-04 12:00", "2018-11-04 03:00", 23),
        ("1d", "America/St_Johns", "2006-10-29 03:00", "2006-10-29 02:30", 25),
        ("1d", "Pacific/Apia", "2011-12-30 10:00", "2011-12-30 10:00", 24),
    ],
)
def test_known_buckets(every, zone, ts, start, hours):
    grid = Buckets.parse(every, zone)
    assert (grid.floor(T(ts)), grid.end(T(ts))) == (T(start), T(start) + timedelta(hours=hours))


@pytest.mark.parametrize(
    ("inner", "outer", "nests"),
    [
        ("5m", "1h", True),
        ("7m", "1h", False),
        ("1h", "5m", False),
        ("1w", "2w", True),
        ("1w", "1mo", False),
        ("2d", "1y", False),
        ("3mo", "1y", True),
        ("5mo", "1y", False),
        ("1mo", "4w", False),
        ("1h", "1d America/New_York", True),
        ("2h", "1d America/New_York", False),
        ("1d", "1d Europe/London", False),
        ("1h", "1d Asia/Kathmandu", False),
        ("15m", "1mo Asia/Kathmandu", True),
        ("1h Asia/Kolkata", "1d", False),
        ("6h America/Havana", "1d America/Havana", True),
        ("1d Europe/Vienna", "1y Europe/Vienna", True),
    ],
)
def test_nesting(inner, outer, nests):
    assert Buckets.parse(*inner.split()).nests_in(Buckets.parse(*outer.split())) is nests


@settings(derandomize=True, deadline=None)
@given(st.datetimes(), st.sampled_from(WIDTHS), st.sampled_from(ZONES))
def test_any_time_has_a_bucket(ts, every, zone):
    grid = Buckets.parse(every, zone)
    assert grid.floor(ts) <= ts <= grid.end(ts)


def test_spans():
    assert [str(Span.parse(text)) for text in ("0", "120m", "14d", "18mo", "24mo")] == [
        *("0", "2h", "2w", "18mo", "2y")
    ]
    assert Span.parse("1mo").before(T("2024-03-31 10:00")) == T("2024-02-29 10:00")
    assert Span.parse("9999y").before(T("2024-01-01")) == datetime.min
    assert Span.parse("999999999w").after(T("2024-01-01")) == datetime.max
    assert not Span.parse("0")


@pytest.mark.parametrize(
    ("every", "zone"),
    [("5", "UTC"), ("-1h", "UTC"), ("1M", "UTC"), ("0", "UTC"), ("1h", "Mars"), ("1h", "Europe")],
)
def test_bad_buckets(every, zone):
    with pytest.raises(PipelineError):
        Buckets.parse(every, zone)


def test_intervals():
    a, b, c = T("2024-01-01 00:10"), T("2024-01-01 02:00"), T("2024-01-02")
    assert Interval(a, b).hull(Interval(b, None)) == Interval(a, None)
    assert Interval(c, c).hull(Interval(a, b)) == Interval(a, b)
    assert Interval(None, b).intersect(Interval(a, c)) == Interval(a, b)
    assert Interval(a, b).intersect(Interval(b, c)).is_empty
    assert Interval(None, a).hull(Interval(c, None)).is_unbounded
    assert Buckets.parse("1h").widen(Interval(a, b)) == Interval(T("2024-01-01"), b)


def test_timemachine():
    local = pendulum.datetime(2017, 4, 17, 18, 26, 13, tz="Europe/Paris")
    assert timemachine(local, 5, -12) == timemachine("2017-04-17 16:26:13", 5, -12)
    assert timemachine(local, 5, -12) == T("2017-04-17 15:25")
    assert timemachine(None, 5, 0) is None
    assert parse_time("2024-01-01T00:30+01:00") == T("2023-12-31 23:30")
    with pytest.raises(PipelineError, match="not a time"):
        timemachine("yesterday", 5, 0)
