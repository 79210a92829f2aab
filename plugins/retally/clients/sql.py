"""A session on MySQL, MariaDB or PostgreSQL.

Each is set to UTC and to standard quoting ("name", 'it''s'), so one statement serves all three.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib import import_module
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from retally.clients.connections import Connection
from retally.errors import PipelineError

type Row = tuple[Any, ...]
Seconds = Annotated[int, Meta(ge=1, le=2_000_000)]

PAGE_ROWS = 5_000


class Timeouts(Struct, frozen=True):
    connect_timeout: Seconds = 20
    query_timeout: Seconds = 600
    lock_timeout: Seconds = 60
    idle_timeout: Seconds = 300
    """After this the server ends a silent session, which frees the locks of a stalled one."""


class Database(ABC):
    """Dates, times and JSON come as text. Whatever is not committed is undone by `close`."""

    flavour: Literal["mysql", "mariadb", "postgres"]

    @abstractmethod
    def execute(self, sql: str) -> Sequence[Row]:
        """Runs a statement, and gives its rows if it has any."""

    @abstractmethod
    def pages(self, sql: str) -> Iterator[Sequence[Row]]:
        """Streams a query's rows. No other statement may run until they are all read."""

    @abstractmethod
    def close(self) -> None: ...

    def commit(self) -> None:
        self.execute("COMMIT")


def connect(connection: Connection) -> closing[Database]:
    kind = "mysql" if connection.type == "mariadb" else connection.type
    if kind not in ("mysql", "postgres"):
        raise PipelineError(
            f"connection '{connection.id}' has the type '{kind}', but `sql` needs mysql or postgres"
        )
    if connection.extra.get("iam"):
        raise PipelineError(f"connection '{connection.id}': `iam` is not supported; use a password")
    try:
        module = import_module(f"retally.clients.sql_{kind}")
    except ImportError as error:
        raise PipelineError(
            f"connection '{connection.id}' needs the package {error.name}: "
            f"pip install 'airflow-provider-retally[{kind}]'"
        ) from None
    return closing(module.Session(connection))
