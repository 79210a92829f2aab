import json
import os

import pytest

from retally.clients.connections import Connection
from retally.clients.sql import connect
from retally.errors import PipelineError, ServiceError, TransientError


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a.b.c", "SCHEMA.NAME"),
        ("a.", "SCHEMA.NAME"),
        ("é" * 32, "63"),
        ("retally_copies", "itself"),
    ],
)
def test_a_name_that_a_server_would_misread_is_refused(embedded, table, message):
    lookup = {"kind": "lookup", "source": {"files": "a"}, "columns": {"a": "int"}, "key": ["a"]}
    embedded.define(t=lookup | {"publish": [{"sql": "db", "table": table}]})
    with pytest.raises(PipelineError, match=message):
        embedded.run()


@pytest.mark.parametrize(
    ("kind", "extra", "message"),
    [
        ("oracle", {}, "needs mysql or postgres"),
        ("postgres", {"iam": True}, "`iam` is not supported"),
        ("postgres", {"lock_timeout": "1; DROP"}, "bad extra"),
        ("mysql", {"ssl_mode": "VERIFY"}, "bad extra"),
        ("mysql", {"ssl": {"ca": "/no/such.pem"}}, "bad TLS files"),
    ],
)
def test_a_wrong_connection_is_refused(closed_port, kind, extra, message):
    with pytest.raises(PipelineError, match=message):
        connect(Connection("db", kind, "127.0.0.1", closed_port, extra=extra))


def with_extras(monkeypatch, server, **extras):
    variable = f"AIRFLOW_CONN_{server.id.upper()}"
    monkeypatch.setenv(variable, f"{os.environ[variable]}?__extra__={json.dumps(extras)}")


@pytest.mark.service
def test_a_server_that_cannot_prove_itself_is_refused_for_good(server, monkeypatch):
    with monkeypatch.context() as patch:
        with_extras(patch, server, ssl=True, sslmode="require")
        with pytest.raises(ServiceError, match=r"TLS|SSL") as failure:
            server.run("SELECT 1")
    assert not isinstance(failure.value, TransientError)


@pytest.mark.service
def test_a_slow_statement_times_out(server, monkeypatch):
    with monkeypatch.context() as patch:
        with_extras(patch, server, query_timeout=1)
        with pytest.raises(TransientError, match=r"timeout|timed out"):
            server.run(f"SELECT {'pg_sleep' if server.is_postgres else 'sleep'}(5)")
