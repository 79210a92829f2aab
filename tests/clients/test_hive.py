"""The Hive client against a real HiveServer2."""

import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from datetime import date, datetime
from decimal import Decimal

import certifi
import pytest
from msgspec.structs import replace

from retally.clients.connections import from_environment
from retally.clients.hive import PAGE_ROWS, Cancelled, Conflict, HiveClient, TableMissing
from retally.errors import DataError, ServiceError, TransientError
from retally.pipeline.types import literal

pytestmark = pytest.mark.service

TEXTS = [
    "",
    " padded ",
    'it\'s "quoted"; `so` -- and /* so */',
    "back\\slash \\n \\u0041 \\' \\% \\_ \\",
    "\\N",
    "NULL",
    "line\nbreak\r\n-- not a comment\n\ttab\x00\x01\x02\x7f",
    "${x} ${hiveconf:hive.execution.engine} ${env:HOME}",
    "żółw Привет 漢字 🙂 \u2028",
]


def numbers(count):
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (n, blank)) numbers"


def client(name="default", settings={}, *, extra={}, **changes):  # noqa: B006
    connection = from_environment(f"hiveserver2_{name}")
    return HiveClient(replace(connection, extra=connection.extra | extra, **changes), settings)


def rows(hive, sql):
    return list(hive.query(sql).rows)


@pytest.fixture
def table(hive, hive_database):
    name = f"{hive_database}.t"
    hive.execute(f"CREATE TRANSACTIONAL TABLE {name} (n int, s string) STORED AS ORC")
    return name


def slow_insert(table):
    """Commits after four seconds, unless it is stopped."""
    pause = "reflect('java.lang.Thread', 'sleep', CAST(100 + n % 2 AS bigint))"
    return f"INSERT INTO {table} SELECT n, {pause} FROM {numbers(40)}"


def assert_rolled_back(hive, table):
    assert rows(hive, f"SHOW LOCKS {table}") == []
    assert rows(hive, f"SELECT count(*) FROM {table}") == [(0,)]


@contextmanager
def in_a_moment(handler):
    """Runs a signal handler in this thread while it waits for Hive."""
    before = signal.signal(signal.SIGUSR1, lambda *_: handler())
    timer = threading.Timer(1, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGUSR1, before)


def test_values_keep_their_type_and_every_digit(hive, hive_database):
    samples = {
        "boolean": [True, False],
        "tinyint": [-128, 127],
        "bigint": [-(2**63) + 1, 2**63 - 1],
        "float": [0.10000000149011612, float("inf")],
        "double": [0.1, 5e-324],
        "decimal(38,10)": [Decimal("9" * 28 + "." + "9" * 10), Decimal("-1.5000000000")],
        "date": [date(1, 1, 1), date(9999, 12, 31)],
        "timestamp": [
            datetime(1500, 2, 28, 1, 2, 3, 4),
            datetime(9999, 12, 31, 23, 59, 59, 999999),
        ],
    }
    expected = [*zip(*samples.values(), strict=True), (None,) * len(samples)]
    columns = ", ".join(f"c{i} {type_}" for i, type_ in enumerate(samples))
    values = ", ".join(f"({', '.join(literal(v, 'hive') for v in row)})" for row in expected)
    hive.execute(f"CREATE TABLE {hive_database}.t ({columns}) STORED AS ORC")
    hive.execute(f"INSERT INTO {hive_database}.t VALUES {values.replace('inf', 'Infinity')}")
    result = hive.query(f"SELECT * FROM {hive_database}.t")
    assert result.columns == [f"c{i}" for i in range(len(samples))]
    assert result.types == list(samples)
    assert repr(list(result.rows)) == repr(expected)


def test_text_comes_back_unchanged(hive, table):
    literals = [literal(text, "hive") for text in TEXTS]
    assert rows(hive, f"SELECT {', '.join(literals)}") == [tuple(TEXTS)]
    values = ", ".join(f"({n}, {text})" for n, text in enumerate(literals))
    hive.execute(f"INSERT INTO {table} VALUES {values}")
    assert sorted(rows(hive, f"SELECT * FROM {table}")) == list(enumerate(TEXTS))
    # A job's rows pass through a file, with escapes of its own.
    assert rows(hive, f"SELECT * FROM {table} ORDER BY n") == list(enumerate(TEXTS))


def test_rows_stream_in_pages_while_other_statements_run(hive):
    count = 3 * PAGE_ROWS + 1
    result = hive.query(f"SELECT n, IF(n % 7 = 0, NULL, n) FROM {numbers(count)} ORDER BY n")
    assert rows(hive, "SELECT 1") == [(1,)]
    assert list(result.rows) == [(n, n if n % 7 else None) for n in range(count)]


def test_a_result_dropped_half_read_is_closed(hive):
    result = hive.query(f"SELECT * FROM {numbers(3 * PAGE_ROWS)}")
    del result
    (statement,) = hive._session.unread
    still_open = copy(statement)
    assert still_open.call("GetResultSetMetadata").schema
    hive.execute("SELECT 1")
    with pytest.raises(TransientError, match="Invalid OperationHandle"):
        still_open.call("GetResultSetMetadata")


def test_the_session_has_its_settings_and_database(hive_database):
    with client(settings={"hive.exec.reducers.max": "3"}, schema=hive_database) as hive:
        assert rows(hive, "SET hive.exec.reducers.max") == [("hive.exec.reducers.max=3",)]
        assert rows(hive, "SET hive.local.time.zone") == [("hive.local.time.zone=UTC",)]
        assert rows(hive, "SELECT current_database()") == [(hive_database,)]
    with pytest.raises(ServiceError, match=r"hive\.exec\.reducers\.max"):
        client(settings={"hive.exec.reducers.max": "many"}).execute("SELECT 1")


def test_statements_are_logged_without_secrets(hive, caplog):
    with caplog.at_level("INFO", "retally.sql"):
        hive.execute("SET my.password=hunter2")
    assert caplog.messages == ["SET my.password=***"]


def guard(words):
    return f"SELECT '' RLIKE IF(count(*) = 0, '.*', '({words}') FROM {numbers(3)}"


@pytest.mark.parametrize(
    ("sql", "kind", "cause"),
    [
        ("SELEC 1", ServiceError, "cannot recognize input near 'SELEC'"),
        ("SELECT * FROM absent", TableMissing, "Table not found 'absent'"),
        ("SHOW TABLES IN absent", TableMissing, "Database does not exist: absent"),
        ("CREATE TABLE absent.t (n int)", TableMissing, "absent"),
        ("CREATE DATABASE default", Conflict, "already exists"),
        (f"SELECT assert_true(count(*) = 0) FROM {numbers(3)}", ServiceError, "assertion failed"),
        (guard("retally: lost the race"), Conflict, "retally: lost the race"),
        (guard("retally: overflow in t.n"), DataError, "retally: overflow in t.n"),
    ],
)
def test_an_error_names_its_cause_and_statement(hive, sql, kind, cause):
    with pytest.raises(kind) as raised:
        hive.execute(sql)
    assert raised.type is kind
    assert cause in raised.value.cause_text
    assert sql in str(raised.value)
    assert "org.apache" not in str(raised.value)
    assert rows(hive, "SELECT 1") == [(1,)]


def test_a_table_can_be_read_while_a_statement_writes_it(hive, table):
    hive.execute(f"CREATE TRANSACTIONAL TABLE {table}2 (s string) STORED AS ORC")
    write = (
        f"FROM {numbers(3)} INSERT INTO {table} SELECT n, blank"
        f" INSERT INTO {table}2 SELECT reflect('java.lang.Thread', 'sleep', 1000 + count(*))"
    )
    with client() as writer, ThreadPoolExecutor() as pool:
        writing = pool.submit(writer.execute, write)
        while not writing.done():
            assert len(rows(hive, f"SELECT * FROM {table}")) in (0, 3)
        writing.result()


def test_the_later_of_two_writers_of_a_row_gets_a_conflict(hive, table):
    hive.execute(f"INSERT INTO {table} VALUES (1, '')")
    pause = "reflect('java.lang.Thread', 'sleep', CAST(1000 + n AS bigint))"

    def update():
        with client(settings={"hive.txn.xlock.write": "false"}) as writer:
            writer.execute("SET hive.query.reexecution.enabled=false")
            writer.execute(f"UPDATE {table} SET n = n + 1, s = {pause}")

    with ThreadPoolExecutor() as pool:
        outcomes = [pool.submit(update) for _ in range(2)]
    assert {type(outcome.exception()) for outcome in outcomes} == {type(None), Conflict}
    assert rows(hive, f"SELECT n FROM {table}") == [(2,)]


@pytest.mark.parametrize("name", ["default", "http"])
def test_cancel_from_a_signal_handler_rolls_back(name, table):
    with client(name) as hive:
        with in_a_moment(hive.cancel), pytest.raises(Cancelled):
            hive.execute(slow_insert(table))
        assert_rolled_back(hive, table)


def test_cancel_from_another_thread_rolls_back(hive, table):
    timer = threading.Timer(1, hive.cancel)
    timer.start()
    with pytest.raises(Cancelled):
        hive.execute(slow_insert(table))
    timer.join()
    assert_rolled_back(hive, table)


@pytest.mark.parametrize(
    ("name", "interruption"), [("default", KeyboardInterrupt), ("http", SystemExit)]
)
def test_an_interruption_rolls_back(name, interruption, table):
    def interrupt():
        raise interruption

    with client(name) as hive:
        with in_a_moment(interrupt), pytest.raises(interruption):
            hive.execute(slow_insert(table))
        assert_rolled_back(hive, table)


def test_a_statement_past_its_timeout_rolls_back(hive, table):
    with client(extra={"query_timeout": 1}) as hasty:
        with pytest.raises(TransientError, match="timed out after"):
            hasty.execute(slow_insert(table))
        assert_rolled_back(hive, table)


def test_a_lost_connection_is_transient_and_the_next_call_reconnects(hive, table):
    hive._session.channel._socket.handle.shutdown(socket.SHUT_RDWR)
    with pytest.raises(TransientError, match="no answer"):
        hive.execute(f"INSERT INTO {table} VALUES (1, 'never sent again')")
    assert rows(hive, f"SELECT * FROM {table}") == []
    assert rows(hive, "SET hive.variable.substitute") == [("hive.variable.substitute=false",)]


@pytest.mark.parametrize("name", ["http", "tls", "ldap", "https"])
def test_each_transport_carries_a_long_statement_and_its_answer(name):
    text = "é" * 100_000
    with client(name) as hive:
        assert rows(hive, f"SELECT logged_in_user(), '{text}'") == [("retally", text)]


@pytest.mark.parametrize("name", ["tls", "https"])
@pytest.mark.parametrize(
    "changes",
    [
        {"extra": {"ca_cert": None, "use_ssl": True}},
        {"extra": {"ca_cert": certifi.where()}},
        {"host": "localhost"},
    ],
    ids=["unknown issuer", "other issuer", "other host"],
)
def test_a_wrong_certificate_is_refused(name, changes):
    with pytest.raises(ServiceError, match="certificate was refused") as raised:
        client(name, **changes).execute("SELECT 1")
    assert raised.type is ServiceError


def test_verification_can_be_turned_off():
    with client("tls", extra={"ca_cert": None, "use_ssl": True, "verify_cert": False}) as hive:
        assert rows(hive, "SELECT 1") == [(1,)]


@pytest.mark.parametrize("name", ["ldap", "https"])
def test_a_wrong_password_is_refused_and_not_shown(name):
    with pytest.raises(ServiceError, match="sign-in was refused") as raised:
        client(name, password="hunter2").execute("SELECT 1")
    assert raised.type is ServiceError
    assert "hunter2" not in str(raised.value)


def test_a_wrong_http_path_is_named():
    with pytest.raises(ServiceError, match="check http_path"):
        client("http", extra={"http_path": "elsewhere"}).execute("SELECT 1")
