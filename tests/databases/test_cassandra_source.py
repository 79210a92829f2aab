import gc
import os
import tracemalloc
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from cassandra.util import uuid_from_time

from retally.clients.cassandra import CassandraClient
from retally.errors import PipelineError, ServiceError, TransientError
from retally.pipeline.buckets import utcnow
from retally.polled import cassandra

pytestmark = pytest.mark.service

NOW = utcnow().replace(microsecond=0)
TIMES = {1: NOW - timedelta(days=200), 2: NOW - timedelta(minutes=5)}
LATER = {3: NOW - timedelta(minutes=20), 4: NOW - timedelta(days=3)}


def seconds(time):
    return (time - datetime(1970, 1, 1)) // timedelta(seconds=1)


def define(project, source, **time):
    columns = {"id": "int", "ts": {"type": "timestamp", **time}}
    project.define(
        events={"kind": "events", "source": source, "columns": columns, "time": "ts", "key": ["id"]}
    )


def counts(project):
    found = project.run().tables["events"]
    return found.loaded, found.duplicate, found.skipped


@pytest.fixture
def asked(monkeypatch):
    """Each SELECT that is sent, with its arguments."""
    queries, pages = [], CassandraClient.pages

    def watched(client, cql, arguments):
        if cql.startswith("SELECT"):
            arguments = (queries.append((cql, each)) or each for each in arguments)
        return pages(client, cql, arguments)

    monkeypatch.setattr(CassandraClient, "pages", watched)
    return queries


LAYOUTS = {
    "clustered": ("ts timestamp, s int STATIC, PRIMARY KEY (id, ts)", {}, lambda t: {"ts": t}),
    "plain": (
        "ts bigint, PRIMARY KEY (id)",
        {"format": "epoch_ms"},
        lambda t: {"ts": seconds(t) * 1000},
    ),
    "indexed": ("ts int, PRIMARY KEY (id)", {"format": "epoch_s"}, lambda t: {"ts": seconds(t)}),
    "uuids": (
        "u timeuuid, PRIMARY KEY (id, u)",
        {"from": "toTimestamp(u)"},
        lambda t: {"u": uuid_from_time(t)},
    ),
    "days": (
        "day date, ts timestamp, PRIMARY KEY (day, ts, id)",
        {},
        lambda t: {"ts": t, "day": t.date()},
    ),
    "shards": (
        "day int, ts timestamp, PRIMARY KEY ((id, day))",
        {},
        lambda t: {"ts": t, "day": int(f"{t:%Y%m%d%H}")},
    ),
}
PARTITIONS = {"days": {"column": "day"}, "shards": {"column": "day", "format": "%Y%m%d%H"}}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_poll_reads_the_trailing_window_and_a_sweep_the_rest(
    embedded, keyspace, asked, caplog, name
):
    columns, time, values = LAYOUTS[name]

    def add(rows):
        names = ", ".join(values(NOW))
        marks = ", ".join("?" * len(values(NOW)))
        bound = [(id_, *values(at).values()) for id_, at in rows.items()]
        keyspace.run(f"INSERT INTO {{s}}.{name} (id, {names}) VALUES (?, {marks})", bound)

    keyspace.run(f"CREATE TABLE {{s}}.{name} (id int, {columns})")
    if name == "indexed":
        keyspace.run("CREATE INDEX ON {s}.indexed (ts) USING 'sai'")
    if name == "clustered":
        keyspace.run("INSERT INTO {s}.clustered (id, s) VALUES (9, 9)")
    source = keyspace.place(name, partition=PARTITIONS.get(name))
    add(TIMES)
    define(embedded, source, **time)
    assert counts(embedded) == (2, 0, 0)
    assert len(asked) == cassandra.RANGES
    add(LATER)
    asked.clear()
    assert counts(embedded) == (1, 1, 0)
    assert any("token(" in cql for cql, _ in asked) == (name not in PARTITIONS)
    assert ("Each poll scans" in caplog.text) == (name == "plain")
    assert "Downgrading" not in caplog.text
    define(embedded, source | {"sweep": "0"}, **time)
    assert counts(embedded) == (1, 3, 0)
    assert dict(embedded.rows("SELECT id, ts FROM events")) == TIMES | LATER


def test_a_sweep_goes_on_where_it_stopped_and_reads_each_row_once(embedded, keyspace, monkeypatch):
    variable = "AIRFLOW_CONN_CASSANDRA_DEFAULT"
    monkeypatch.setenv(variable, os.environ[variable] + "?page_rows=3")
    monkeypatch.setattr(cassandra, "PIECE_ROWS", 100)
    keyspace.run("CREATE TABLE {s}.pieces (id int PRIMARY KEY, ts timestamp)")
    rows = [(n, NOW - timedelta(days=n)) for n in range(400)]
    keyspace.run("INSERT INTO {s}.pieces (id, ts) VALUES (?, ?)", rows)
    define(embedded, keyspace.place("pieces"))
    sweep = cassandra.CassandraReader.sweep

    def first_only(reader, interval, position):
        if position:
            raise ServiceError("killed")
        return sweep(reader, interval, position)

    with monkeypatch.context() as patch:
        patch.setattr(cassandra.CassandraReader, "sweep", first_only)
        first = embedded.run(check=False).tables["events"].loaded
    assert 100 <= first < 200
    assert counts(embedded) == (400 - first, 0, 0)
    assert embedded.rows("SELECT id, ts FROM events ORDER BY id") == rows
    assert counts(embedded) == (0, 1, 0)


def test_pages_that_have_been_read_are_let_go(keyspace):
    size, count = 100_000, 100
    keyspace.run("CREATE TABLE {s}.heavy (id int PRIMARY KEY, note text)")
    keyspace.run("INSERT INTO {s}.heavy (id, note) VALUES (1, ?)", [("x" * size,)])
    gc.disable()  # A long read sets off no full collection either.
    tracemalloc.start()
    try:
        pages = keyspace.client.pages(f"SELECT note FROM {keyspace.name}.heavy", [()] * count)
        assert sum(len(note) for page in pages for (note,) in page) == size * count
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert peak < size * count / 2


def test_a_lookup_has_exact_values(embedded, keyspace):
    digits, uuid = Decimal("1234567890123456789012345678.0123456789"), UUID(int=7)
    last = datetime(9999, 12, 31, 23, 59, 59, 999000)
    keyspace.run(
        'CREATE TABLE {s}."Kinds" ("Id" uuid PRIMARY KEY, m decimal, d double, b boolean, '
        "day date, ts timestamp, note text, tags map<text, bigint>, items set<int>)"
    )
    keyspace.run(
        'INSERT INTO {s}."Kinds" ("Id", m, d, b, day, ts, note, tags, items) '
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(uuid, digits, 0.1 + 0.2, True, date(1500, 1, 2), 253402300799999, "", {"n": 5}, {2, 1})],
    )
    columns = {"id": "string", "m": "decimal(38,10)", "d": "double", "b": "boolean", "day": "date"}
    columns |= {"ts": "timestamp", "note": "string", "n": {"type": "int", "from": "tags.n"}}
    table = {"kind": "lookup", "source": keyspace.place("Kinds"), "key": ["id"]}
    embedded.define(t=table | {"columns": columns | {"items": "string"}})
    embedded.run()
    assert embedded.rows("SELECT * FROM t") == [
        (str(uuid), digits, 0.1 + 0.2, True, date(1500, 1, 2), last, "", 5, "[1,2]")
    ]


def test_mistakes_are_named(embedded, keyspace):
    define(embedded, keyspace.place("wrong", partition={"column": "ts"}))
    with pytest.raises(ServiceError, match=r"has no table \w+\.wrong"):
        embedded.run()
    keyspace.run("CREATE TABLE {s}.wrong (day text, id int, ts timestamp, PRIMARY KEY (day, id))")
    keyspace.run("INSERT INTO {s}.wrong (day, id, ts) VALUES ('20260105', 1, 0)")
    with pytest.raises(PipelineError, match="unknown column of the partition key 'ts'"):
        embedded.run()
    define(embedded, keyspace.place("wrong", partition={"column": "day"}))
    embedded.run()
    with pytest.raises(PipelineError, match="'20260105', which the format %Y-%m-%d"):
        embedded.run()


def test_an_outage_can_be_retried(embedded, monkeypatch, closed_port):
    monkeypatch.setenv("AIRFLOW_CONN_DOWN", f"cassandra://u:hush@127.0.0.1:{closed_port}")
    monkeypatch.setattr("retally.tables.step.MAX_OUTAGES", 0)
    define(embedded, {"cassandra": "down", "table": "a.b"})
    with pytest.raises(TransientError, match=r"down: .*refused") as failure:
        embedded.run()
    assert "hush" not in str(failure.value)
