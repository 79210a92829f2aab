"""PostgreSQL, through psycopg, on the Postgres provider's connection type."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.types.string import TextLoader

from retally.clients.connections import Connection
from retally.clients.sql import PAGE_ROWS, Database, Row, Timeouts
from retally.errors import ServiceError, TransientError

_AS_TEXT = ("date", "timestamp", "timestamptz", "time", "timetz", "interval", "json", "jsonb")
_TRANSIENT = ("08", "25006", "25P03", "40", "53", "55P03", "57")
"""Starts of SQLSTATE codes: lost, read-only, idle, deadlocked, full, locked and interrupted."""
_REFUSALS = ("authentication failed", "password", "pg_hba.conf", "does not exist", "certificate")
"""A failure to connect has no code, so only its words tell."""


class Session(Database):
    def __init__(self, connection: Connection) -> None:
        self.flavour = "postgres"
        self._id = connection.id
        timeouts = connection.options(Timeouts)
        with self._errors():
            self._link = psycopg.connect(**_parameters(connection, timeouts))
        self._link.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        for name in _AS_TEXT:
            self._link.adapters.register_loader(name, TextLoader)
        self.execute(
            "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET standard_conforming_strings = on; "
            f"SET extra_float_digits = 3; SET statement_timeout = '{timeouts.query_timeout}s'; "
            f"SET lock_timeout = '{timeouts.lock_timeout}s'; "
            f"SET idle_in_transaction_session_timeout = '{timeouts.idle_timeout}s'"
        )

    def execute(self, sql: str) -> Sequence[Row]:
        with self._errors(), self._link.cursor() as cursor:
            cursor.execute(sql.encode(), prepare=False)
            return cursor.fetchall() if cursor.description else []

    def pages(self, sql: str) -> Iterator[Sequence[Row]]:
        with self._errors(), self._link.cursor("retally") as cursor:
            cursor.execute(sql.encode())
            while page := cursor.fetchmany(PAGE_ROWS):
                yield page

    def close(self) -> None:
        self._link.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = error.diag.message_primary or " ".join(str(error).split())
            if error.sqlstate:
                lost = error.sqlstate.startswith(_TRANSIENT)
            else:
                refused = any(words in cause for words in (*_REFUSALS, "not support SSL"))
                lost = isinstance(error, psycopg.OperationalError) and not refused
            raise (TransientError if lost else ServiceError)(f"{self._id}: {cause}") from error


def _parameters(connection: Connection, timeouts: Timeouts) -> dict[str, Any]:
    """As for the provider, any extra that libpq knows is passed to it."""
    known = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
    return {
        "host": connection.host,
        "port": connection.port,
        "user": connection.login,
        "password": connection.password,
        "dbname": connection.schema,
        "application_name": "retally",
        "keepalives_idle": 60,
        "sslmode": "verify-full" if connection.extra.get("sslrootcert") else None,
        **{name: value for name, value in connection.extra.items() if name in known},
        "connect_timeout": timeouts.connect_timeout,
        "client_encoding": "UTF8",
    }
