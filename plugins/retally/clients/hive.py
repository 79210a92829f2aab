"""A HiveServer2 client that streams results, cancels what it abandons, and repeats nothing."""

import logging
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Self

from retally.clients.connections import Connection
from retally.clients.hive_errors import (
    Cancelled,
    Conflict,
    SessionLost,
    TableMissing,
    failure,
    running,
    server_failure,
    without_secrets,
)
from retally.clients.hive_results import Result, Row, column_type, page_rows
from retally.clients.hive_transport import Channel, Endpoint
from retally.errors import RetallyError, TransientError

__all__ = ["Cancelled", "Conflict", "HiveClient", "Result", "TableMissing"]

log = logging.getLogger("retally.sql")

SESSION_SETTINGS = {
    # Otherwise ${...} is replaced, even inside literals.
    "hive.variable.substitute": "false",
    # The cache can answer from a table that has since been dropped and made again.
    "hive.query.results.cache.enabled": "false",
    # Statistics can be stale: by them, a temporary table that was just filled has no rows.
    "hive.compute.query.using.stats": "false",
    "hive.local.time.zone": "UTC",
    # Otherwise dates before 1583 move by some days.
    "hive.parquet.date.proleptic.gregorian.default": "true",
    "orc.proleptic.gregorian": "true",
    # A direct insert keeps its manifests inside the table, where Hive 4.0 takes them for broken
    # ORC files: reads fail during a write, and after a cancelled one.
    "hive.acid.direct.insert.enabled": "false",
    # Hive's own defaults, which some clusters change. Text results lose rows with line breaks.
    "hive.query.result.fileformat": "SequenceFile",
    "hive.support.quoted.identifiers": "column",
    # Result columns are `name`, not `table.name`.
    "hive.resultset.use.unique.column.names": "false",
}
CONNECT_PAUSES = (0.5, 1.0, 2.0)
PAGE_ROWS = 10_000

_PROTOCOL = 5  # V6, the first that sends columns
_FINISHED, _CANCELLED, _TIMED_OUT = 2, 3, 8  # of TOperationState
_UNDER_WAY = (0, 1, 7)


@dataclass
class _Session:
    channel: Channel
    handle: Any
    unread: list[Any] = field(default_factory=list)  # Operations whose rows nobody wants now.


@dataclass
class _Statement:
    doing: str
    session: _Session
    handle: Any = None
    cancelled: bool = False

    def call(self, method: str, **fields: object) -> Any:
        return self.session.channel.call(method, self.doing, operationHandle=self.handle, **fields)


class HiveClient:
    """One session, opened by the first statement. Only `cancel` may come from another thread.

    Errors from a statement have `cause_text`: Hive's own reason, without the statement.
    """

    def __init__(self, connection: Connection, settings: Mapping[str, str] = {}) -> None:
        self._endpoint = Endpoint(connection)
        self._settings = {**SESSION_SETTINGS, **settings}
        self._session: _Session | None = None
        self._current: _Statement | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def execute(self, sql: str) -> None:
        self._release(self._run(sql))

    def query(self, sql: str) -> Result:
        """Runs a statement. Others may run while its rows are being read."""
        statement = self._run(sql)
        if not statement.handle.hasResultSet:
            self._release(statement)
            return Result([], [], iter(()))
        with self._attending(statement):
            described = statement.call("GetResultSetMetadata").schema.columns
        columns = [column.columnName for column in described]
        types = [column_type(column) for column in described]
        pages = self._pages(statement, columns, types)
        # An open result holds memory and files in Hive. So a small one is read at once, and one
        # that is dropped half read is closed before the next statement.
        first = list(islice(pages, 2))
        if len(first) == 2:
            weakref.finalize(pages, statement.session.unread.append, statement)
        return Result(columns, types, chain.from_iterable(chain(first, pages)))

    def cancel(self) -> None:
        """Stops the statement under way, if any, which then raises Cancelled."""
        if statement := self._current:
            statement.cancelled = True
            if statement.handle:
                self._call_aside("CancelOperation", operationHandle=statement.handle)

    def close(self) -> None:
        if session := self._session:
            self._session = None
            with closing(session.channel), suppress(RetallyError):
                session.channel.set_timeout(self._endpoint.options.connect_timeout)
                session.channel.call("CloseSession", "closing", sessionHandle=session.handle)

    def _run(self, sql: str) -> _Statement:
        while self._session and self._session.unread:
            self._release(self._session.unread.pop())
        if not self._session:
            self._session = self._open_with_retries()
        log.info("%s", without_secrets(sql))
        statement = _Statement(running(sql), self._session)
        with self._attending(statement):
            started = time.monotonic()
            statement.handle = statement.session.channel.call(
                "ExecuteStatement",
                statement.doing,
                sessionHandle=statement.session.handle,
                statement=sql,
                runAsync=True,
            ).operationHandle
            self._wait(statement, started)
        return statement

    def _wait(self, statement: _Statement, started: float) -> None:
        limit = self._endpoint.options.query_timeout
        while not statement.cancelled:
            asked = time.monotonic()
            status = statement.call("GetOperationStatus")
            state = status.operationState
            if state == _FINISHED:
                return
            if state == _CANCELLED:
                break
            elapsed = time.monotonic() - started
            if state == _TIMED_OUT or (state in _UNDER_WAY and limit and elapsed > limit):
                raise failure(TransientError, f"timed out after {elapsed:.0f} s", statement.doing)
            if state not in _UNDER_WAY:
                raise server_failure(status.errorMessage or "", statement.doing)
            # Hive holds each poll until the statement ends or a while passes, so this pauses only
            # where long polling is off.
            time.sleep(max(0, min(0.002 + elapsed / 100, 1) - (time.monotonic() - asked)))
        raise failure(Cancelled, "cancelled", statement.doing)

    def _pages(
        self, statement: _Statement, columns: list[str], types: list[str]
    ) -> Iterator[list[Row]]:
        while True:
            with self._attending(statement):
                page = statement.call("FetchResults", orientation=0, maxRows=PAGE_ROWS).results
                rows = page_rows(page, columns, types)
            if not rows:  # Hive's `hasMoreRows` is always false.
                break
            yield rows
        self._release(statement)

    @contextmanager
    def _attending(self, statement: _Statement) -> Iterator[None]:
        """Lets `cancel` find the statement, and leaves nothing running after a failure."""
        if statement.session is not self._session:
            raise failure(SessionLost, "the session ended before all was read", statement.doing)
        self._current = statement
        try:
            yield
        except BaseException as error:
            if isinstance(error, RetallyError) and not isinstance(error, SessionLost):
                self._release(statement)
            else:
                self._abandon(statement)
            if statement.cancelled and isinstance(error, RetallyError):
                raise failure(Cancelled, "cancelled", statement.doing) from None
            raise
        finally:
            self._current = None

    def _release(self, statement: _Statement) -> None:
        """Closes an operation, which stops it if it runs. Its outcome is already known."""
        if statement.handle and statement.session is self._session:
            try:
                statement.call("CloseOperation")
            except BaseException as error:
                self._abandon(statement)
                if not isinstance(error, RetallyError):
                    raise
            statement.handle = None

    def _abandon(self, statement: _Statement) -> None:
        """Ends a session whose channel is broken, or in mid-call, along with all that it runs."""
        self._session = None
        with closing(statement.session.channel):
            self._call_aside("CloseSession", sessionHandle=statement.session.handle)

    def _call_aside(self, method: str, **fields: object) -> None:
        """Makes a call on a new channel, as the session's own may be waiting for an answer."""
        with suppress(RetallyError), closing(Channel(self._endpoint)) as channel:
            channel.call(method, "cancelling", **fields)

    def _open_with_retries(self) -> _Session:
        for pause in CONNECT_PAUSES:
            with suppress(TransientError):
                return self._open()
            time.sleep(pause)
        return self._open()

    def _open(self) -> _Session:
        endpoint = self._endpoint
        configuration = {f"set:hiveconf:{key}": value for key, value in self._settings.items()}
        if endpoint.connection.schema:
            configuration["use:database"] = endpoint.connection.schema
        channel = Channel(endpoint)
        try:
            opened = channel.call(
                "OpenSession",
                endpoint.connecting,
                client_protocol=_PROTOCOL,
                username=endpoint.user,
                configuration=configuration,
            )
        except BaseException:
            channel.close()
            raise
        channel.set_timeout(endpoint.options.socket_timeout)
        return _Session(channel, opened.sessionHandle)
