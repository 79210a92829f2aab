"""What the Hive client does without a working Hive."""

import socket
import sys

import pytest

from retally.clients import hive as hive_module
from retally.clients.connections import Connection
from retally.clients.hive import Conflict, HiveClient
from retally.clients.hive_errors import server_failure, without_secrets
from retally.errors import PipelineError, ServiceError, TransientError


def connection(port=None, **extra):
    return Connection("mine", "hiveserver2", "127.0.0.1", port, extra=extra)


@pytest.fixture
def own_socket():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (Connection("mine", "mysql", "db"), "needs hiveserver2"),
        (Connection("mine", "hiveserver2"), "no host"),
        (connection(auth_mechanism="kerbros"), "nearest is 'kerberos'"),
        (connection(auth_mechanism="LDAP"), "login and a password"),
        (connection(transport_mode="pigeon"), "transport_mode"),
        (connection(query_timeout=0), "query_timeout"),
    ],
)
def test_a_wrong_connection_is_refused_before_connecting(given, words):
    with pytest.raises(PipelineError, match=words):
        HiveClient(given)


@pytest.mark.parametrize(
    ("missing", "extra", "words"),
    [
        ("impala", {}, r"retally\[hive\]"),
        ("kerberos", {"auth_mechanism": "KERBEROS"}, r"retally\[kerberos\]"),
        ("nothing", {"ca_cert": "/no/such.pem"}, "cannot read ca_cert /no/such.pem"),
    ],
)
def test_what_is_missing_is_named(monkeypatch, own_socket, missing, extra, words):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(PipelineError, match=words):
        HiveClient(connection(own_socket.getsockname()[1], **extra)).execute("SELECT 1")


@pytest.mark.parametrize("mode", ["binary", "http"])
@pytest.mark.parametrize("words", ["refused", "timed out"])
def test_an_absent_or_silent_server_is_transient(monkeypatch, caplog, own_socket, mode, words):
    monkeypatch.setattr(hive_module, "CONNECT_PAUSES", (0,))
    if words == "timed out":
        own_socket.listen()
    port = own_socket.getsockname()[1]
    client = HiveClient(connection(port, transport_mode=mode, connect_timeout=0.05))
    with pytest.raises(TransientError, match=rf"(?s){words}.*127.0.0.1:{port}"):
        client.execute("SELECT 1")
    assert not caplog.records


@pytest.mark.parametrize(
    ("message", "kind", "cause"),
    [
        (
            "FAILED: Error in acquiring locks: Lock acquisition timed out after 5ms",
            TransientError,
            "Error in acquiring locks: Lock acquisition timed out after 5ms",
        ),
        (
            "Vertex failed, info=[Error: x\n\tat a.B.c(B.java:1)\nCaused by: a.b.Outer: y\n"
            "Caused by: java.io.IOException: disk full\n\t... 9 more\n], killed=[z\n"
            "Caused by: java.lang.InterruptedException",
            ServiceError,
            "IOException: disk full",
        ),
        ("Table t already exists", Conflict, "Table t already exists"),
        ("bad fs.s3a.secret.key=hunter2 here", ServiceError, "bad fs.s3a.secret.key=*** here"),
        ("", ServiceError, "the server gave no reason"),
    ],
)
def test_a_message_is_cut_to_its_cause(message, kind, cause):
    error = server_failure(message, "testing")
    assert (type(error), error.cause_text) == (kind, cause)


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        (r"WITH ('sql.password' = 'it\'s so', 'a' = 'b')", "WITH ('sql.password'=***, 'a' = 'b')"),
        ("SET fs.s3a.access.key=abc", "SET fs.s3a.access.key=***"),
        ("ON t.token = s.token", "ON t.token = s.token"),
    ],
)
def test_secrets_are_hidden_and_columns_are_not(sql, shown):
    assert without_secrets(sql) == shown
