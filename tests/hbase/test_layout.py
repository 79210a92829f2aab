"""Keys, cells and settings, with no server."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retally.clients.hbase_cells import codec_of
from retally.errors import PipelineError
from retally.pipeline import spec
from retally.pipeline.buckets import Interval
from retally.pipeline.compile_hbase import KeyPart
from retally.publish.hbase_layout import RowKey
from retally.publish.hbase_read import Selection

COLUMNS = {"at": "timestamp", "day": "date", "a": "string", "b": "string", "n": "smallint"}
START = datetime(2026, 1, 30)
texts = st.sampled_from(
    [None, "", "\\N", "\\E", "\\N0", "\\", "|", ":", "a", "a|", "|a", "a\\", "é"]
)
times = st.builds(
    lambda hours, micros: START + timedelta(hours=hours, microseconds=micros),
    st.integers(0, 6).map(lambda n: n * 12),
    st.sampled_from([0, 1, 500_000, -1]),
)
rows = st.tuples(
    st.none() | times,
    st.none() | times.map(datetime.date),
    texts,
    texts,
    st.sampled_from([None, 0, -1, 1, 12, 124, 0x5C4E]),
)
PARTS = [*COLUMNS, "quantum(at, 1d)", "quantum(at, 1mo)", "quantum(day, 2d)", "quantum(day, 5h)"]


def row_key(parts, salt=None, **options):
    target = spec.HBaseTarget(connection="c", table="t", **options)
    return RowKey([KeyPart.parse(part) for part in parts], COLUMNS, target, salt)


def keys(parts):
    return st.builds(
        row_key,
        parts,
        salt=st.sampled_from([None, 3, 256]),
        separator=st.sampled_from(["|", "::", "-", " ", "é"]),
        encoding=st.sampled_from(["text", "binary"]),
    )


@pytest.mark.parametrize(
    ("type_", "value", "text", "java"),
    [
        ("boolean", True, b"true", "ff"),
        ("tinyint", -2, b"-2", "fe"),
        ("smallint", 258, b"258", "0102"),
        ("int", 124, b"124", "0000007c"),
        ("bigint", -1, b"-1", "ff" * 8),
        ("float", 0.10000000149011612, b"0.1", "3dcccccd"),
        ("double", 1.5, b"1.5", "3ff8000000000000"),
        ("decimal(8,2)", Decimal("1.28"), b"1.28", "000000020080"),
        ("decimal(8,2)", Decimal("-1.28"), b"-1.28", "0000000280"),
        ("decimal(38,9)", Decimal("1E-9"), b"0.000000001", "0000000901"),
        ("string", "é", b"\xc3\xa9", None),
        ("date", date(1, 2, 3), b"0001-02-03", None),
        ("timestamp", datetime(2026, 1, 5, 9, 0, 0, 500), b"2026-01-05 09:00:00.000500", None),
    ],
)
def test_values_have_fixed_bytes(type_, value, text, java):
    for encoding, data in {"text": text, "binary": bytes.fromhex(java) if java else text}.items():
        codec = codec_of(type_, encoding)
        assert (codec.encode(value), codec.decode(data)) == (data, value)


def test_keys_have_fixed_bytes():
    row = (datetime(2026, 1, 5, 9, 30), None, "a|b\\", "", 124)
    assert row_key(["quantum(at, 1d)", "day", "a", "n"]).of(row) == (
        rb"2026-01-05 00:00:00|\N|a\|b\\|124"
    )
    assert row_key(["n"], salt=16).of(row) == b"01|124"
    assert row_key(["n"], encoding="binary").of(row) == b"\x00\x7c"
    assert row_key(["b"]).of(row) == row_key([]).of(row) == rb"\E"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(keys(st.lists(st.sampled_from("abn"), min_size=1, unique=True)), st.lists(rows, min_size=30))
def test_different_parts_give_different_keys(key, table):
    positions = [list(COLUMNS).index(part.column) for part in key.parts]
    parts = {tuple(row[at] for at in positions) for row in table}
    assert len(set(map(key.of, table))) == len(parts)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    keys(st.lists(st.sampled_from(PARTS), min_size=1, max_size=4, unique=True)),
    st.lists(rows, min_size=8),
    st.sets(st.sampled_from(list(COLUMNS)), max_size=2),
    st.sampled_from(["at", "day"]),
    st.builds(Interval, st.none() | times, st.none() | times),
)
def test_a_plan_reads_each_wanted_row_once(key, table, filtered, time, interval):
    named = [dict(zip(COLUMNS, row, strict=True)) for row in table]
    equal = {name: named[0][name] for name in filtered}
    reads = key.plan(equal, time, interval)
    for row in Selection(list(COLUMNS), equal, time, interval).apply(named):
        at = key.of(row)
        assert (at == reads.key) + sum(a <= at and (not b or at < b) for a, b in reads.ranges) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"row_key": ["quantum(at, 1y)", "n", "at"]}, "must identify a row: add id"),
        ({"row_key": ["quantum(at, 1d)", "id"]}, "must identify a row: add at"),
        ({"row_key": ["quantum(id, 1d)"]}, "of a timestamp or a date"),
        ({"row_key": ["quantum(at", "1d)"]}, "in quotes"),
        ({"row_key": ["idd"]}, "nearest is 'id'"),
        ({"indexes": ["nn"]}, "nearest is 'n'"),
        ({"separator": "N"}, "separator"),
        ({"family": "a:b"}, "family"),
        ({"table": "a b"}, "NAMESPACE:NAME"),
        ({"overlay": "live"}, "needs a `warehouse`"),
    ],
)
def test_bad_settings_are_refused(embedded, options, message):
    embedded.define(e=events(publish=[{"hbase": "c", "table": "t"} | options]))
    with pytest.raises(PipelineError, match=message):
        embedded.run()


def test_a_quantum_as_wide_as_the_buckets_identifies_them(embedded):
    def define(width):
        copy = {"hbase": "c", "table": "t", "row_key": [f"quantum(at, {width})"]}
        daily = {"kind": "rollup", "from": "e", "every": "1d", "measures": {"c": "count(*)"}}
        embedded.define(e=events(), daily=daily | {"publish": [copy]})
        return embedded.pipeline

    assert define("1d").table("daily").copies
    with pytest.raises(PipelineError, match="add at"):
        define("1w")


def test_events_cannot_come_from_hbase(embedded):
    embedded.define(e=events(source={"hbase": "c", "table": "t"}))
    with pytest.raises(PipelineError, match="changes table or a lookup"):
        embedded.run()


def events(**settings):
    return {
        "kind": "events",
        "source": {"files": "*.csv"},
        "columns": {"id": "int", "at": "timestamp", "n": "int"},
        "time": "at",
        "key": ["id", "at"],
    } | settings
