import json

import msgspec
import pytest
from rich.pretty import pretty_repr

from retally.clients.connections import Connection, from_environment, is_in_environment
from retally.errors import PipelineError

DEFINITIONS = [
    "hiveserver2://",
    "hiveserver2://Host.Example:10000/sales",
    "postgresql://me%40work:p%40ss%2Fw%3Ard@db:5432/a%20b",
    "some-type://:secret@[::1]:9/",
    "postgres://%2Fvar%2FRun/db",
    "phoenix://https://me:pw@gateway:8765/db",
    "hbase://h?n=3&on=true&off=False&empty=&list=%5B1%5D&text=a+b",
    "hbase://h?__extra__=%7B%22a%22%3A%7B%22b%22%3A1%7D%7D&ignored=1",
    json.dumps({"conn_type": "postgresql", "host": "h", "port": "5", "extra": {"a": [1]}}),
    json.dumps({"conn_type": "mysql", "password": "p/@", "port": None, "extra": '{"a": 1}'}),
    json.dumps({"conn_type": "mysql", "login": "me", "schema": "s", "description": "d"}),
]


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_reads_a_connection_as_airflow_does(monkeypatch, definition):
    from airflow.secrets.environment_variables import EnvironmentVariablesBackend

    monkeypatch.setenv("AIRFLOW_CONN_MINE", definition)
    theirs = EnvironmentVariablesBackend().get_connection("mine")
    parts = ("host", "port", "login", "password", "schema")
    assert from_environment("mine") == Connection(
        id="mine",
        type=theirs.conn_type,
        extra=json.loads(theirs.extra or "{}"),
        **{part: getattr(theirs, part) or None for part in parts},
    )


def test_an_unset_connection_names_its_variable():
    assert not is_in_environment("absent")
    with pytest.raises(PipelineError, match="AIRFLOW_CONN_ABSENT"):
        from_environment("absent")


@pytest.mark.parametrize(
    "definition",
    [
        "hunter2",
        "mysql://me:hunter2/x@host",
        "mysql://me:hunter2@a://b",
        '{"password": "hunter2"',
        '{"port": "hunter2"}',
        '{"extra": "[\\"hunter2\\"]"}',
    ],
)
def test_a_malformed_connection_is_refused_without_quoting_it(monkeypatch, definition):
    monkeypatch.setenv("AIRFLOW_CONN_MINE", definition)
    with pytest.raises(PipelineError, match="AIRFLOW_CONN_MINE is not a valid") as raised:
        from_environment("mine")
    assert "hunter2" not in str(raised.value)
    assert raised.value.__suppress_context__


@pytest.mark.parametrize("show", [repr, str, pretty_repr])
def test_showing_a_connection_hides_its_secrets(show):
    shown = show(Connection("mine", host="db", password="hunter2", extra={"token": "hunter2"}))
    assert "db" in shown
    assert "hunter2" not in shown


def test_extras_are_converted_and_checked():
    class Options(msgspec.Struct):
        secure: bool = True
        timeout: float = 1

    given = Connection("mine", extra={"secure": "False", "timeout": "2.5", "other": 1})
    assert given.options(Options) == Options(secure=False, timeout=2.5)
    with pytest.raises(PipelineError, match=r"'mine'.*timeout"):
        Connection("mine", extra={"timeout": "soon"}).options(Options)
