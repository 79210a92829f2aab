"""A client of HBase's Thrift2 server. Every call can be repeated, and after an outage is."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, Self

from retally.clients.connections import Connection
from retally.clients.hbase_transport import Channel, ConnectionLost, Endpoint, text_of, wire
from retally.clients.hbase_writer import Clock, Text, Writer, as_bytes, check_key, split_column
from retally.errors import ServiceError, TransientError

_FIRST_PAGE, _LARGEST_PAGE = 16, 10_000
_CELL_OVERHEAD = 32
_KEYS_A_CALL = 1000
_END_OF_TIME = (1 << 63) - 1
_LASTING_FAILURES = ("NoSuchColumnFamilyException", "AccessDeniedException", "DoNotRetry")


class TableMissing(ServiceError):
    """HBase has no such table."""


class Row(NamedTuple):
    key: bytes
    cells: dict[bytes, bytes]
    """The latest value of each `family:qualifier`."""
    times: dict[bytes, int]
    """When each was written, in milliseconds since 1970."""


class HBaseClient:
    """Names and values may be text or bytes, and come back as bytes. Threads may share a client."""

    def __init__(self, connection: Connection) -> None:
        self._endpoint = Endpoint(connection)
        self._idle: deque[Channel] = deque()
        self._clock = Clock()
        self.rows_read = 0
        """How many rows gets and scans have fetched."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def exists(self, table: str) -> bool:
        return bool(self._call("tableExists", _name(table)))

    def families(self, table: str) -> dict[str, dict[str, str]]:
        """A table's column families, with their attributes."""
        described = self._call("getTableDescriptor", _name(table), table=table)
        return {
            family.name.decode(): {text_of(k): text_of(v) for k, v in family.attributes.items()}
            for family in described.families
        }

    def create_table(
        self,
        table: str,
        families: Iterable[str] | Mapping[str, Mapping[str, str]],
        splits: Sequence[Text] = (),
    ) -> None:
        """Makes a table unless it exists. Families may have attributes, such as `VERSIONS`."""
        settings = families if isinstance(families, Mapping) else {name: {} for name in families}
        described = wire().Table(_name(table), [_family(*each) for each in settings.items()])
        try:
            self._call("createTable", described, list(map(as_bytes, splits)) or None, again=False)
        except ServiceError:
            if not self.exists(table):
                raise

    def add_family(self, table: str, family: str, attributes: Mapping[str, str]) -> None:
        """Adds a column family, unless the table has it."""
        try:
            self._call("addColumnFamily", _name(table), _family(family, attributes), again=False)
        except ServiceError:
            if family not in self.families(table):
                raise

    def drop_table(self, table: str) -> None:
        """Deletes a table and its rows, if it exists."""
        with suppress(TableMissing):
            if self._call("isTableEnabled", _name(table), table=table):
                self._call("disableTable", _name(table), table=table)
            self._call("deleteTable", _name(table), table=table)

    def writer(self, table: str, *, timestamp: int | None = None) -> Writer:
        """Batches puts and deletes, within a `with` block."""

        def send(method: str, argument: object) -> None:
            self._call(method, table.encode(), argument, table=table)

        stamp = self._clock.tick if timestamp is None else lambda: timestamp
        return Writer(send, stamp, self._endpoint.options)

    def get(self, table: str, keys: Iterable[Text], columns: Iterable[Text] = ()) -> Iterator[Row]:
        """Those of the rows that exist, in order. A column may also be a whole family."""
        wanted, remaining, size = _columns(columns), map(as_bytes, keys), _FIRST_PAGE
        while page := list(islice(remaining, size)):
            gets = [wire().Get(check_key(key), wanted) for key in page]
            rows = self._rows(self._call("getMultiple", table.encode(), gets, table=table))
            yield from rows
            size = min(self._next_size(size, rows), _KEYS_A_CALL)

    def scan(
        self,
        table: str,
        start: Text = b"",
        stop: Text = b"",
        columns: Iterable[Text] = (),
        *,
        written_since: int | None = None,
        where: Text | None = None,
    ) -> Iterator[Row]:
        """The rows from `start` up to, but without, `stop`. `where` is an HBase filter string.

        Each page is a scan of its own from the last key, so the server holds nothing that could
        expire, and a lost connection costs one page.
        """
        scan = wire().Scan(as_bytes(start), as_bytes(stop), _columns(columns))
        scan.filter = where and as_bytes(where)
        if written_since is not None:
            scan.times = wire().TimeRange(max(written_since, 0), _END_OF_TIME)
        size = _FIRST_PAGE
        while not scan.stop or scan.start < scan.stop:
            scan.caching = scan.limit = size
            results = self._call("getScannerResults", table.encode(), scan, size, table=table)
            yield from (rows := self._rows(results))
            if len(rows) < size:
                break
            scan.start, size = rows[-1].key + b"\0", self._next_size(size, rows)

    def _rows(self, results: list[Any]) -> list[Row]:
        rows = []
        for result in results:
            if result.cells:
                row = Row(result.key, {}, {})
                for cell in result.cells:
                    column = cell.family + b":" + cell.qualifier
                    row.cells[column], row.times[column] = cell.value, cell.timestamp
                rows.append(row)
        self.rows_read += len(rows)
        return rows

    def _next_size(self, size: int, rows: list[Row]) -> int:
        """How many rows like these make a batch."""
        weight = sum(sum(map(len, r.cells.values())) + _CELL_OVERHEAD * len(r.cells) for r in rows)
        fitting = size * self._endpoint.options.batch_bytes // max(weight, 1)
        return max(1, min(fitting, size * 8, _LARGEST_PAGE))

    def _call(self, method: str, *arguments: object, table: str = "", again: bool = True) -> Any:
        retries = self._endpoint.options.retries if again else 0
        for attempt in range(retries):
            try:
                return self._call_once(method, arguments, table)
            except TransientError:
                time.sleep(0.25 * 2**attempt)
        return self._call_once(method, arguments, table)

    def _call_once(self, method: str, arguments: Sequence[object], table: str) -> Any:
        try:
            with suppress(IndexError, ConnectionLost):  # The server drops idle connections.
                return self._call_on(self._idle.pop(), method, arguments)
            return self._call_on(Channel(self._endpoint), method, arguments)
        except wire().Failure as failure:
            # Its own word is that a missing table is worth another try.
            if table and not self.exists(table):
                raise TableMissing(f"{self._endpoint.name} has no table {table}") from None
            text = text_of(failure.message)
            is_lasting = failure.can_retry is False or any(w in text for w in _LASTING_FAILURES)
            kind = ServiceError if is_lasting else TransientError
            cause = text.strip().partition("\n")[0]
            raise kind(f"{self._endpoint.name}: {method} {table} failed: {cause}") from None

    def _call_on(self, channel: Channel, method: str, arguments: Sequence[object]) -> Any:
        try:
            result = channel.call(method, *arguments)
        except BaseException:
            channel.close()
            raise
        self._idle.append(channel)
        return result


def _name(table: str) -> Any:
    space, _, name = table.rpartition(":")
    return wire().TableName(space.encode() or b"default", name.encode())


def _family(name: str, attributes: Mapping[str, str]) -> Any:
    return wire().Family(name.encode(), {k.encode(): v.encode() for k, v in attributes.items()})


def _columns(columns: Iterable[Text]) -> list[Any] | None:
    return [wire().Column(*split_column(column)) for column in columns] or None
