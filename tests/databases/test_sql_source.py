import os
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from retally.clients.sql import PAGE_ROWS
from retally.errors import DataError, PipelineError, ServiceError
from retally.pipeline.buckets import utcnow
from retally.polled.sql import SqlReader

pytestmark = pytest.mark.service

NOW = utcnow().replace(microsecond=0)
EPOCH = datetime(1970, 1, 1)


def ago(**span):
    return NOW - timedelta(**span)


def define(project, source, time="timestamp", **more):
    columns = {"id": "int", "ts": time}
    table = {"kind": "events", "source": source, "columns": columns, "time": "ts", "key": ["id"]}
    project.define(events=table | more)


def add(server, rows, spell=lambda time: f"'{time}'"):
    values = ", ".join(f"({id_}, {spell(time)})" for id_, time in rows.items())
    server.run(f"INSERT INTO {{s}}.src VALUES {values}")


def counts(project):
    found = project.run().tables["events"]
    return found.loaded, found.duplicate, found.skipped


def naive(server):
    return "timestamp(6)" if server.is_postgres else "datetime(6)"


@pytest.fixture
def windows(monkeypatch):
    """The intervals that have been asked of the source."""
    asked, read = [], SqlReader.read
    monkeypatch.setattr(SqlReader, "read", lambda self, at: asked.append(at) or read(self, at))
    return asked


@pytest.mark.parametrize("form", [None, "epoch_s", "epoch_ms"])
def test_a_poll_reads_the_trailing_window_and_a_sweep_the_rest(embedded, server, form):
    def spell(time):
        seconds = (time - EPOCH) // timedelta(seconds=1)
        return {None: f"'{time}'", "epoch_s": seconds, "epoch_ms": seconds * 1000}[form]

    time = {"type": "timestamp", "format": form}
    server.run(f"CREATE TABLE {{s}}.src (id int, ts {'bigint' if form else naive(server)})")
    add(server, {1: ago(days=9), 2: ago(minutes=5)}, spell)
    define(embedded, server.place("src"), time)
    assert counts(embedded) == (2, 0, 0)
    add(server, {3: ago(minutes=20), 4: ago(days=3)}, spell)
    assert counts(embedded) == (1, 1, 0)
    define(embedded, server.place("src", sweep="0"), time)
    assert counts(embedded) == (1, 3, 0)
    assert embedded.rows("SELECT ts FROM events WHERE id = 4") == [(ago(days=3),)]


@pytest.mark.parametrize("indexed", [True, False])
def test_a_sweep_is_in_pieces_only_with_an_index(embedded, server, windows, indexed):
    server.run(f"CREATE TABLE {{s}}.src (id int, ts {naive(server)}{' UNIQUE' * indexed})")
    add(server, {n: ago(days=n) for n in range(100)})
    define(embedded, server.place("src"))
    assert counts(embedded) == (100, 0, 0)
    assert len(windows) == (4 if indexed else 1)


def test_a_time_in_text_is_filtered_after_it_is_read(embedded, server):
    server.run("CREATE TABLE {s}.src (id int, ts varchar(20))")
    add(server, {1: "31/12/2025", 2: "01/02/2026"})
    source = server.place("src", since="2026-01-01")
    define(embedded, source, {"type": "timestamp", "format": "%d/%m/%Y"})
    assert counts(embedded) == (1, 0, 1)
    assert embedded.rows("SELECT id, ts FROM events") == [(2, datetime(2026, 2, 1))]


def test_the_sessions_zone_moves_no_time(embedded, server, monkeypatch):
    if server.is_postgres:
        variable = "AIRFLOW_CONN_POSTGRES_DEFAULT"
        options = "?options=-cTimeZone%3DAsia/Kathmandu%20-cDateStyle%3DGerman"
        monkeypatch.setenv(variable, os.environ[variable] + options)
    local = ago(minutes=5) + timedelta(hours=5, minutes=45)
    server.run(
        "SET TimeZone = 'Asia/Kathmandu'" if server.is_postgres else "SET time_zone = '+05:45'",
        f"CREATE TABLE {{s}}.src (id int, ts timestamp{'tz' * server.is_postgres})",
        f"INSERT INTO {{s}}.src VALUES (1, '{local}')",
    )
    define(embedded, server.place("src"))
    assert [counts(embedded), counts(embedded)] == [(1, 0, 0), (0, 1, 0)]
    assert embedded.rows("SELECT ts FROM events") == [(ago(minutes=5),)]


def test_a_row_without_a_time_is_not_passed_over(embedded, server):
    server.run(f"CREATE TABLE {{s}}.src (id int, ts {naive(server)} UNIQUE)")
    add(server, {1: ago(days=40)})
    server.run("INSERT INTO {s}.src VALUES (2, NULL)")
    define(embedded, server.place("src"))
    with pytest.raises(DataError, match="column ts: it is empty"):
        embedded.run()
    define(embedded, server.place("src"), on_bad_row="reject")
    assert counts(embedded) == (1, 0, 0)
    assert embedded.rows("SELECT count(*) FROM events_rejects") == [(1,)]


def test_a_lookup_has_exact_values_and_follows_its_source(embedded, server):
    digits = "1234567890123456789012345678.0123456789"
    real, bit = ("real", "boolean") if server.is_postgres else ("float", "bit(1)")
    server.run(
        f'CREATE TABLE {{s}}.src ("Id" bigint, f {real}, d double precision, m decimal(38,10), '
        f"b {bit}, day date, note text, doc json, unread text)",
        f"INSERT INTO {{s}}.src VALUES ({2**63 - 1}, 16777216, 0.30000000000000004, {digits}, "
        f"""true, '0001-01-01', ' it''s \\N 😀', '{{"a": {{"n": 5}}}}', '')""",
        """INSERT INTO {s}.src ("Id", note) VALUES (1, '')""",
    )
    columns = {"id": "bigint", "f": "float", "d": "double", "m": "decimal(38,10)", "b": "boolean"}
    columns |= {"day": "date", "note": "string", "n": {"type": "int", "from": "doc.a.n"}}
    embedded.define(
        t={"kind": "lookup", "source": server.place("src"), "columns": columns, "key": ["id"]}
    )
    embedded.run()
    assert embedded.rows("SELECT * FROM t ORDER BY id") == [
        (1, None, None, None, None, None, "", None),
        (2**63 - 1, 16777216, 0.1 + 0.2, Decimal(digits), True, date.min, " it's \\N 😀", 5),
    ]
    server.run('DELETE FROM {s}.src WHERE "Id" > 1', "UPDATE {s}.src SET note = 'new'")
    embedded.run()
    assert embedded.rows("SELECT id, note FROM t") == [(1, "new")]


def test_rows_come_a_page_at_a_time(embedded, server, monkeypatch):
    server.run(f"CREATE TABLE {{s}}.src (id int, ts {naive(server)})")
    add(server, dict.fromkeys(range(2 * PAGE_ROWS + 1), NOW))
    sizes, pages = [], SqlReader._pages
    monkeypatch.setattr(
        SqlReader, "_pages", lambda *both: (sizes.append(len(p)) or p for p in pages(*both))
    )
    define(embedded, server.place("src"))
    assert counts(embedded) == (2 * PAGE_ROWS + 1, 0, 0)
    assert sizes == [PAGE_ROWS, PAGE_ROWS, 1]


def test_a_missing_table_or_column_is_named(embedded, server):
    define(embedded, server.place("src"))
    with pytest.raises(ServiceError, match=r"has no table \w+\.src"):
        embedded.run()
    server.run("CREATE TABLE {s}.src (id int, tss date)")
    with pytest.raises(PipelineError, match="unknown column 'ts'; the nearest is 'tss'"):
        embedded.run()
