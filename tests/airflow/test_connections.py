"""Connections from outside a task. test_runs.py has them from inside one."""

import json

import pytest
from airflow.models import Connection
from airflow.sdk._shared.secrets_masker import redact
from airflow.utils.session import create_session

from retally.airflow.connections import from_airflow
from retally.clients.connections import from_environment
from retally.errors import PipelineError

pytestmark = pytest.mark.usefixtures("metastore")


def test_the_metastore_is_read_and_its_secrets_are_masked():
    extra = {"use_ssl": True, "token": "extra-s3cret"}
    stored = Connection(  # noqa: AIR311
        conn_id="stored",
        conn_type="hiveserver2",
        port=1,
        password="pass-s3cret",
        extra=json.dumps(extra),
    )
    with create_session() as session:
        session.add(stored)
    found = from_airflow("stored")
    assert (found.type, found.port, found.password) == ("hiveserver2", 1, "pass-s3cret")
    assert found.extra == extra
    assert redact("pass-s3cret extra-s3cret") == "*** ***"


def test_the_environment_reads_as_it_does_without_airflow(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_PLAIN", "postgresql://me:p%40ss@db.invalid:5432/sales?a=b")
    assert from_airflow("plain") == from_environment("plain")


def test_a_missing_one_says_how_to_define_it():
    with pytest.raises(PipelineError, match=r"'nowhere' is not defined.*AIRFLOW_CONN_NOWHERE"):
        from_airflow("nowhere")
