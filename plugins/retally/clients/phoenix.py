"""A client of the Phoenix Query Server."""

import logging
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

from retally.clients.connections import Connection
from retally.clients.phoenix_transport import Channel
from retally.clients.phoenix_wire import decoder, encode
from retally.errors import ServiceError

log = logging.getLogger("retally.sql")

type Row = tuple[Any, ...]
PAGE_ROWS = 5_000
BATCH_ROWS = 2_000
BATCH_CHARACTERS = 4 * 2**20
"""Phoenix refuses a batch that it reckons at over 100 MB (phoenix.mutate.maxSizeBytes)."""


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    size: int = 0
    scale: int = 0
    nullable: bool = True


@dataclass(frozen=True)
class Result:
    columns: list[Column]
    pages: Iterator[list[Row]]

    @property
    def rows(self) -> Iterator[Row]:
        return chain.from_iterable(self.pages)


class PhoenixClient:
    """Each statement commits as it runs, on a cursor of its own, and is never sent twice."""

    def __init__(self, connection: Connection) -> None:
        self._channel = Channel(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Runs a statement, and gives the number of rows that it wrote or deleted."""
        with self._statement(sql) as handle:
            return max(int(self._run(handle, parameters).count), 0)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Runs an UPSERT or a DELETE for each row. A failure may leave the first rows written."""
        for updates in _batches(rows):
            with self._statement(sql) as handle:
                self._channel.ask(
                    "ExecuteBatch", connection=handle.connection, id=handle.id, updates=updates
                )

    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        with self.query(sql, parameters) as result:
            return list(result.rows)

    @contextmanager
    def query(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Result]:
        """A SELECT whose rows come a page at a time, until the block ends."""
        with self._statement(sql) as handle:
            result = self._run(handle, parameters)
            columns = [
                Column(each.label, each.type.name, each.size, each.scale, bool(each.nullable))
                for each in result.signature.columns
            ]
            yield Result(columns, self._pages(handle, result))

    def _run(self, handle: Any, parameters: Sequence[object]) -> Any:
        values = list(map(encode, parameters))
        answer = self._channel.ask(
            "Execute", handle=handle, values=values, has_values=True, rows=PAGE_ROWS
        )
        return answer.results[0]

    def _pages(self, handle: Any, result: Any) -> Iterator[list[Row]]:
        decoders = [decoder(column.type) for column in result.signature.columns]
        frame, offset = result.frame, 0
        while decoders:
            yield [
                tuple([decode(cell) for decode, cell in zip(decoders, row.cells, strict=True)])
                for row in frame.rows
            ]
            if frame.done:
                return
            offset += len(frame.rows)
            frame = self._channel.ask(
                "Fetch", connection=handle.connection, id=handle.id, offset=offset, rows=PAGE_ROWS
            ).frame

    @contextmanager
    def _statement(self, sql: str) -> Iterator[Any]:
        """The server drops idle sessions too, so each statement has its own. They are cheap."""
        channel, session = self._channel, uuid.uuid4().hex
        log.info("%s", sql)
        settings = [{"key": k, "value": v} for k, v in channel.options.properties.items()]
        channel.tell("OpenConnection", connection=session, settings=settings)
        try:
            committing = {"is_dirty": True, "auto_commit": True, "has_auto_commit": True}
            channel.tell("ConnectionSync", connection=session, properties=committing)
            yield channel.ask("Prepare", connection=session, sql=sql, max_rows=-1).handle
        finally:
            with suppress(ServiceError):  # The server ends it in time.
                channel.tell("CloseConnection", connection=session)


def _batches(rows: Iterable[Sequence[object]]) -> Iterator[list[dict[str, object]]]:
    """The rows as Avatica's updates, in batches of a bounded number and size."""
    batch: list[dict[str, object]] = []
    size = 0
    for row in rows:
        batch.append({"values": list(map(encode, row))})
        size += sum(len(value) for value in row if isinstance(value, str | bytes))
        if len(batch) == BATCH_ROWS or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
