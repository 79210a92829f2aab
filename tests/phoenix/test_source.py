"""Rollups of events that stay in Phoenix."""

import csv
import logging
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from retally.errors import DataError, PipelineError
from retally.pipeline.buckets import timemachine, utcnow
from retally.polled.phoenix_table import TypedColumn

pytestmark = pytest.mark.service

NOW = timemachine(utcnow(), 60, 0)
HOUR = timedelta(hours=1)
COLUMNS = {
    "id": "int",
    "ts": "timestamp",
    "geo": "smallint",
    "tag": "string",
    "big": "bigint",
    "price": "decimal(12,3)",
    "wide": "decimal(38,6)",
    "x": "double",
    "day": "date",
    "ok": "boolean",
    "band": {"type": "bigint", "expr": "geo % 2"},
}
BARE = {"n": "count(*)", "tags": "count(tag)", "b": "avg(big)", "p": "sum(price)", "a": "avg(x)"}
BARE |= {"ap": "avg(price)", "t": "max(ts)", "lo": "min(tag)", "d": "min(day)", "g": "sum(geo)"}
MIXED = {"n": "count(*)", "p": "sum(price)", "e": "sum(geo * 2)", "c": "count(nullif(geo, 1))"}
MIXED |= {"u": "count(distinct tag)", "m": "percentile(geo, 0.3)", "hi": "max(upper(tag))"}
ROLLUPS = {
    "bare": {"every": "7m", "by": ["geo", "tag", "ok"], "measures": BARE},
    "mixed": {
        "every": "1mo",
        "timezone": "America/New_York",
        "join": ["places"],
        "by": ["state", "band"],
        "where": "ok OR tag IS NULL",
        "measures": MIXED,
    },
    "by_float": {"every": "1d", "by": ["x"], "measures": BARE},
    "odd_zone": {"every": "1h", "timezone": "Asia/Kathmandu", "measures": {"n": "count(*)"}},
    "by_time": {"every": "1w", "by": [{"s": "second(ts)"}, "day"], "measures": {"n": "count(*)"}},
    "total": {"measures": {"w": "sum(wide)", "u": "count(distinct ts)"}},
    "just_count": {"measures": {"n": "count(*)"}},
}


def events(table, columns=None, **source):
    return {
        "kind": "events",
        "source": {"phoenix": "phoenix_default", "table": table, **source},
        "columns": columns or {"id": "int", "ts": "timestamp", "v": "bigint"},
        "time": "ts",
    }


def rollup(source="hits", **settings):
    measures = {"n": "count(*)", "v": "sum(v)"}
    return {"kind": "rollup", "from": source, "every": "1h", "measures": measures} | settings


@pytest.fixture(scope="module")
def varied(phoenix):
    """A table of awkward rows, and the rows."""
    draw = random.Random(6)
    starts = [datetime(1969, 12, 31, 23), datetime(1919, 12, 31, 18), datetime(2026, 3, 1, 4)]
    rows = []
    for id_ in range(400):
        start = draw.choice(starts)
        ts = start + timedelta(milliseconds=draw.randrange(7_200_000))
        ts += timedelta(microseconds=draw.randrange(1000) * (start.year > 1970))
        values = [
            draw.randrange(-2, 4),
            draw.choice(["a", "a ", "B", "é😀"]),
            draw.choice([2**63 - 1, -(2**63), 7]),
            Decimal(draw.randrange(-(10**9), 10**9)) / 1000,
            Decimal(f"{draw.randrange(10**28)}.{draw.randrange(10**6):06}"),
            draw.choice([1.7e150, 0.1, 2.5]),
            date(2026, 1, draw.randrange(1, 4)),
            draw.random() < 0.7,
        ]
        rows.append([id_, ts, *(None if draw.random() < 0.15 else value for value in values)])
    table = phoenix.create(
        "(id INTEGER PRIMARY KEY, ts TIMESTAMP, geo SMALLINT, tag VARCHAR, big BIGINT,"
        " price DECIMAL(12,3), wide DECIMAL(38,6), x DOUBLE, day DATE, ok BOOLEAN) SALT_BUCKETS=2",
        schema="RETALLY_TEST.",
    )
    phoenix.upsert(table, *[[id_, TypedColumn.number(ts), *rest] for id_, ts, *rest in rows])
    return table, rows


@pytest.fixture(scope="module")
def _stamped(phoenix):
    return phoenix.create(
        "(id INTEGER NOT NULL, ts TIMESTAMP NOT NULL, v BIGINT, tag VARCHAR, loose DECIMAL,"
        " CONSTRAINT pk PRIMARY KEY (id, ts ROW_TIMESTAMP)) SALT_BUCKETS=2"
    )


@pytest.fixture
def hits(phoenix, _stamped):
    """An empty ROW_TIMESTAMP table. A deleted key stays hidden, so no test may use another's."""
    phoenix.execute(f"DELETE FROM {_stamped}")
    return _stamped


def later(monkeypatch, hours):
    monkeypatch.setattr("retally.tables.polled_rollup.utcnow", lambda: NOW + hours * HOUR)


def test_every_kind_of_rollup_equals_that_of_the_same_rows_from_a_file(
    project, varied, monkeypatch
):
    monkeypatch.setattr("retally.tables.polling._PIECE", timedelta(days=50_000))
    table, rows = varied
    with (project.folder / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(COLUMNS)[:-1], *rows])
    project.write("rows.csv", *(project.folder / "rows.csv").read_text().splitlines())
    project.write("places.csv", "geo,state", "1,AK", "2,AK", "3,AL")
    shared = {
        "places": {
            "kind": "lookup",
            "source": {"files": "places.csv"},
            "columns": {"geo": "int", "state": "string"},
            "key": ["geo"],
        },
    }
    names = ["mixed", "bare"] if project.engine == "hive" else list(ROLLUPS)
    shared |= {name: {"kind": "rollup", "from": "hits"} | ROLLUPS[name] for name in names}
    reference = type(project)(project.folder)
    reference.define(hits=events(table, COLUMNS) | {"source": {"files": "rows.csv"}}, **shared)
    reference.run()
    project.define(hits=events(table, COLUMNS, since="1900-01-01"), **shared)
    project.run()
    for name in names:
        query = f"SELECT * FROM {name}"
        found, expected = (sorted(each.rows(query), key=_exact) for each in (project, reference))
        assert found
        assert found == [tuple(_about(value) for value in row) for row in expected], name
    assert project.verify() == []


def _exact(row):
    return [f"{value:.6e}" if isinstance(value, float) else str(value) for value in row]


def _about(value):
    return pytest.approx(value, rel=1e-9) if isinstance(value, float) else value


def test_phoenix_sends_groups_not_events(embedded, phoenix, hits, caplog):
    phoenix.upsert(
        hits, *[(id_, NOW - HOUR + timedelta(seconds=id_), 1) for id_ in range(100, 400)]
    )
    embedded.define(hits=events(hits), hourly=rollup())
    embedded.run()
    caplog.clear()
    with caplog.at_level(logging.INFO, "retally.sql"):
        embedded.run()
    [asked] = [message for message in caplog.messages if "garbled" in message]
    assert phoenix.fetch(asked) == [(TypedColumn.number(NOW - HOUR), 300, 300, 0)]
    plan = "\n".join(line for line, *_ in phoenix.fetch(f"EXPLAIN {asked}"))
    assert f"ROW TIMESTAMP FILTER [{TypedColumn.number(timemachine(utcnow(), 60, -1))}," in plan


def test_the_window_takes_recent_rows_and_the_sweep_older_ones(
    embedded, phoenix, hits, monkeypatch
):
    def counts():
        return {(NOW - ts) // HOUR: n for ts, n in embedded.rows("SELECT ts, n FROM hourly")}

    phoenix.upsert(hits, (1, NOW - 5 * HOUR, 1))
    embedded.define(hits=events(hits), hourly=rollup())
    later(monkeypatch, 0)
    embedded.run()
    phoenix.upsert(hits, (2, NOW - 5 * HOUR, 1), (3, NOW - HOUR / 2, 1))
    later(monkeypatch, 12)  # The runs between were missed.
    embedded.run()
    assert counts() == {5: 1, 1: 1}
    assert [finding.table for finding in embedded.verify()] == ["hourly"]
    later(monkeypatch, 24)
    embedded.run()
    assert counts() == {5: 2, 1: 1}
    status = embedded.status()["hourly"]
    assert (status.rows, status.clock, status.pending) == (2, NOW - HOUR / 2, [])
    later(monkeypatch, 48)
    assert embedded.run().tables["hourly"].added == 0


def test_a_rebuilt_range_does_not_count_deleted_rows(embedded, phoenix, hits):
    phoenix.upsert(hits, *[(id_, NOW - 9 * HOUR, id_) for id_ in (11, 12)], (13, NOW - 7 * HOUR, 1))
    embedded.define(hits=events(hits), hourly=rollup())
    embedded.run()
    phoenix.execute(f"DELETE FROM {hits} WHERE id > 11")
    start, end = NOW - 10 * HOUR, NOW - 8 * HOUR
    naive = f"SELECT count(*) FROM {hits} WHERE id IN (11, 12) AND ts >= ? AND ts < ?"
    assert phoenix.fetch(naive, [start, end]) == [(2,)]
    embedded.rebuild("hourly", start=start, end=end)
    assert embedded.rows("SELECT n, v FROM hourly ORDER BY ts") == [(1, 11), (1, 1)]


def test_forgotten_rows_stop_a_sweep_unless_the_source_retains(embedded, phoenix, hits):
    phoenix.upsert(hits, *[(20 + age, NOW - age * 24 * HOUR, 1) for age in (0, 5, 9)])
    since = (NOW - 7 * 24 * HOUR).isoformat()
    embedded.define(hits=events(hits, sweep="0", since=since), hourly=rollup())
    embedded.run()
    phoenix.execute(f"DELETE FROM {hits} WHERE id = 25")
    with pytest.raises(DataError, match="retains"):
        embedded.run()
    embedded.define(hits=events(hits, sweep="0", since=since, retains="3d"), hourly=rollup())
    embedded.run()
    assert embedded.rows("SELECT ts FROM hourly ORDER BY ts") == [(NOW - 120 * HOUR,), (NOW,)]
    assert embedded.verify() == []


def test_a_sum_past_bigint_fails_instead_of_wrapping(embedded, phoenix, hits):
    phoenix.upsert(hits, (31, NOW, 2**63 - 1), (32, NOW, 2**63 - 1))
    assert phoenix.fetch(f"SELECT SUM(v) FROM {hits}") == [(-2,)]
    embedded.define(hits=events(hits), hourly=rollup())
    with pytest.raises(DataError, match="v: Phoenix gave 18446744073709551614"):
        embedded.run()


def test_text_that_phoenix_cannot_group_by_is_grouped_here(embedded, phoenix, hits):
    phoenix.upsert(hits, (41, NOW, 1, "a\0b"), (42, NOW, 2, "a"), (43, NOW, 3, "a\0b"))
    columns = {"ts": "timestamp", "v": "bigint", "tag": "string"}
    embedded.define(hits=events(hits, columns), hourly=rollup(by=["tag"]))
    embedded.run()
    assert embedded.rows("SELECT tag, v FROM hourly ORDER BY v") == [("a", 2), ("a\0b", 4)]


def test_a_decimal_without_a_scale_is_checked_value_by_value(embedded, phoenix, hits):
    phoenix.upsert(hits, (51, NOW, 0, None, Decimal(100)), (52, NOW, 0, None, Decimal("0.25")))
    columns = {"ts": "timestamp", "v": {"type": "decimal(6,2)", "from": "loose"}}
    embedded.define(hits=events(hits, columns), hourly=rollup())
    embedded.run()
    assert embedded.rows("SELECT v FROM hourly") == [(Decimal("100.25"),)]
    phoenix.upsert(hits, *[(id_, NOW, 0, None, Decimal("0.005")) for id_ in (53, 54)])
    with pytest.raises(DataError, match=r"0\.005, which does not fit"):
        embedded.run()


def test_the_time_may_be_computed(embedded, phoenix, hits):
    phoenix.upsert(hits, (61, NOW, 1), (62, NOW, 2))
    columns = {"v": "bigint", "seen": {"type": "timestamp", "from": "ts"}}
    columns["ts"] = {"type": "timestamp", "expr": "timemachine(seen, 60, -3)"}
    embedded.define(hits=events(hits, columns), hourly=rollup())
    embedded.run()
    embedded.run()
    assert embedded.rows("SELECT * FROM hourly") == [(NOW - 3 * HOUR, 2, 3)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"v": "int"}, "is a bigint, which may not fit int"), ({"vv": "int"}, "nearest is 'v'")],
)
def test_columns_must_be_there_and_fit(embedded, hits, columns, message):
    measures = {"n": "count(*)"}
    embedded.define(hits=events(hits, {"ts": "timestamp"} | columns), r=rollup(measures=measures))
    with pytest.raises(PipelineError, match=message):
        embedded.run()


def test_a_view_is_a_source_and_a_lookup(embedded, phoenix, varied):
    table, rows = varied
    phoenix.execute(f"CREATE VIEW {table}_V AS SELECT * FROM {table} WHERE geo = 1")
    wanted = [row for row in rows if row[2] == 1]
    lookup = events(f"{table}_V", COLUMNS) | {"kind": "lookup", "key": ["id"]}
    del lookup["time"]
    total = {"kind": "rollup", "from": "hits", "measures": {"n": "count(*)"}}
    embedded.define(hits=events(f"{table}_V", COLUMNS), total=total, dimension=lookup)
    embedded.run()
    assert embedded.rows("SELECT * FROM dimension ORDER BY id") == [(*row, 1) for row in wanted]
    assert embedded.rows("SELECT n FROM total") == [(len(wanted),)]
