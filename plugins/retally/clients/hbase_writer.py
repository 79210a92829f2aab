"""Sends puts and deletes to HBase in batches of a size in bytes, a few at a time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Any, Self

from retally.clients.hbase_transport import HBaseOptions, wire
from retally.errors import DataError

type Text = str | bytes

MAX_KEY_BYTES = 32_000
"""HBase's 32,767, less room for the table's name, with which it looks up the key's region."""
_IN_FLIGHT = 2
_OVERHEAD = 64
"""At most what a cell or a row adds to its names and value, on the wire or in the server."""
_COLUMNS, _FAMILIES = 1, 2


class Clock:
    """Milliseconds that never repeat."""

    def __init__(self) -> None:
        self._last = 0
        self._lock = threading.Lock()

    def tick(self) -> int:
        with self._lock:
            self._last = max(self._last + 1, time.time_ns() // 1_000_000)
            return self._last


class Writer:
    """HBase orders changes by their timestamps, and a delete beats a put of the same millisecond.

    So each batch has a timestamp of its own and changes a row only once. Changes then take effect
    in the order of the calls, even if a batch is overtaken or sent twice.
    """

    def __init__(
        self, send: Callable[[str, object], None], stamp: Callable[[], int], options: HBaseOptions
    ) -> None:
        self._send = send
        self._next_stamp = stamp
        self._options = options
        self._wire = wire()
        frame = options.max_frame_bytes if options.transport == "framed" else 1 << 31
        self._largest_row = frame - 512
        self._batch_bytes = min(options.batch_bytes, self._largest_row)
        self._pool = ThreadPoolExecutor(_IN_FLIGHT, "hbase-writer")
        self._sending: deque[Future[None]] = deque()
        self._begin()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if not failure:
                self.flush()
        finally:
            self._pool.shutdown(cancel_futures=True)

    def put(self, key: Text, cells: Mapping[Any, Text], clear: Collection[Text] = ()) -> None:
        """Writes `family:qualifier` cells. Any columns to `clear` go in the same instant."""
        key, cell = as_bytes(key), self._wire.NewCell
        if not cells:
            raise DataError(f"the row {shown(key)} has no cells, and HBase cannot hold such a row")
        written, size = [], _OVERHEAD * len(cells)
        for column, value in cells.items():
            family, qualifier = split_column(column)
            data = value if isinstance(value, bytes) else as_bytes(value)
            size += len(column) + len(data)
            written.append(cell(family, qualifier, data))
        if size + len(key) > self._options.max_cell_bytes:
            self._check_cells(key, written)
        if clear:
            size += 3 * len(key) + sum(len(column) + _OVERHEAD for column in clear)
        self._make_room(key, size)
        put = self._wire.Put(key, written, self._stamp)
        if clear:
            removals = [self._wire.Mutation(removal=each) for each in self._deletes_of(key, clear)]
            mutations = [*removals, self._wire.Mutation(put=put)]
            self._rewrites.append(self._wire.RowMutations(key, mutations))
        else:
            self._puts.append(put)

    def delete(self, key: Text, columns: Collection[Text] = ()) -> None:
        """Deletes some columns or families of a row, or else all of it."""
        key = as_bytes(key)
        self._make_room(key, len(key) + sum(len(column) + _OVERHEAD for column in columns))
        self._deletes += self._deletes_of(key, columns)

    def flush(self) -> None:
        """Returns once all that was asked for is in the write-ahead log."""
        self._dispatch()
        while self._sending:
            self._sending.popleft().result()

    def _deletes_of(self, key: bytes, columns: Collection[Text]) -> list[Any]:
        if not columns:
            return [self._wire.Delete(key, None, self._stamp)]
        # With columns, HBase ignores the delete's own timestamp, so each is given one.
        kinds: dict[int, list[Any]] = {}
        for family, qualifier in map(split_column, columns):
            column = self._wire.Column(family, qualifier, self._stamp)
            kinds.setdefault(_FAMILIES if qualifier is None else _COLUMNS, []).append(column)
        return [self._wire.Delete(key, named, None, kind) for kind, named in kinds.items()]

    def _check_cells(self, key: bytes, cells: list[Any]) -> None:
        for cell in cells:
            size = len(key) + len(cell.family + cell.qualifier) + len(cell.value) + _OVERHEAD
            if size > self._options.max_cell_bytes:
                raise DataError(
                    f"the cell {shown(cell.qualifier)} of the row {shown(key)} takes {size:,} "
                    f"bytes; the limit is {self._options.max_cell_bytes:,} (max_cell_bytes)"
                )

    def _make_room(self, key: bytes, size: int) -> None:
        size += len(check_key(key)) + _OVERHEAD
        if size > self._largest_row:
            raise DataError(
                f"the row {shown(key)} takes {size:,} bytes, more than a message may hold "
                "(max_frame_bytes)"
            )
        if key in self._keys or self._size + size > self._batch_bytes:
            self._dispatch()
        if not self._keys:
            self._stamp = self._next_stamp()
        self._keys.add(key)
        self._size += size

    def _begin(self) -> None:
        self._puts: list[Any] = []
        self._deletes: list[Any] = []
        self._rewrites: list[Any] = []
        self._keys: set[bytes] = set()
        self._size = 0

    def _dispatch(self) -> None:
        calls = [("putMultiple", self._puts), ("deleteMultiple", self._deletes)]
        calls += [("mutateRow", rewrite) for rewrite in self._rewrites]
        self._begin()
        for method, argument in calls:
            if argument:
                if len(self._sending) > _IN_FLIGHT:
                    self._sending.popleft().result()
                self._sending.append(self._pool.submit(self._send, method, argument))


def as_bytes(text: Text) -> bytes:
    if isinstance(text, bytes):
        return text
    if isinstance(text, str):
        return text.encode()
    raise TypeError(f"HBase takes text or bytes, not {type(text).__name__}")


@lru_cache(4096)
def split_column(column: Text) -> tuple[bytes, bytes | None]:
    """The family and the qualifier. Without a colon it is a whole family."""
    family, colon, qualifier = as_bytes(column).partition(b":")
    return family, qualifier if colon else None


def check_key(key: bytes) -> bytes:
    if not 0 < len(key) <= MAX_KEY_BYTES:
        raise DataError(
            f"the row key {shown(key)} has {len(key):,} bytes; it needs 1 to {MAX_KEY_BYTES:,}"
        )
    return key


def shown(name: bytes) -> str:
    return repr(name[:60])[1:] + ("..." if len(name) > 60 else "")
