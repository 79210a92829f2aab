"""Reads a Cassandra table by its partition keys where they tell the time, else by token ranges."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from itertools import chain, pairwise

from msgspec.structs import replace

from retally.clients.cassandra import CassandraClient, Row
from retally.clients.connections import Connection
from retally.errors import naming
from retally.pipeline import spec
from retally.pipeline.buckets import Interval
from retally.pipeline.shape import Shape
from retally.polled import Pages, Reader
from retally.polled.cassandra_buckets import TimeBuckets
from retally.polled.selection import Stored, TimeColumn, wanted_columns
from retally.sources.scans import fold
from retally.warehouse.templates import render

log = logging.getLogger(__name__)

RANGES = 64
PIECE_ROWS = 2_000_000
"""A piece of a sweep starts no further range once it has this many rows."""

_RINGS = {"Murmur3Partitioner": (-(2**63), 2**63 - 1), "RandomPartitioner": (-1, 2**127)}
_STORED: dict[str, Stored] = {
    "timestamp": "timestamp",
    "date": "date",
    **dict.fromkeys(("int", "bigint", "varint", "decimal", "double"), "number"),
}
_MAX_INT = 2**31 - 1
_Page = Sequence[Sequence[object]]


@contextmanager
def open_reader(
    source: spec.CassandraSource, shape: Shape, connection: Connection
) -> Iterator[Reader]:
    with closing(CassandraClient(connection)) as client:
        yield CassandraReader(client, source, shape)


class CassandraReader(Reader):
    def __init__(self, client: CassandraClient, source: spec.CassandraSource, shape: Shape) -> None:
        self._client = client
        self._table = table = client.describe(source.table)
        self._key = [column.name for column in table.partition_key]
        self._types = {name: column.cql_type for name, column in table.columns.items()}
        self._uuids = {f"toTimestamp({c})": c for c, t in self._types.items() if t == "timeuuid"}
        self._types |= dict.fromkeys(self._uuids, "timestamp")
        with naming(source.table):
            self._columns = wanted_columns(shape, self._types)
            self._time = TimeColumn.find(shape, {c: _STORED.get(t) for c, t in self._types.items()})
            key_types = {name: self._types[name] for name in self._key}
            self._buckets = TimeBuckets.find(source.partition, key_types, self._time)
        self._shape, self._as_millis = _in_milliseconds(shape, self._types)
        self._clustered_by = next((column.name for column in table.clustering_key), None)
        self._has_statics = any(column.is_static for column in table.columns.values())
        if self._has_statics and self._clustered_by not in self._columns:
            self._columns.append(str(self._clustered_by))
        if shape.time and not (self._buckets or self._can_seek()):
            log.warning(
                "Each poll scans all of %s: no key or index of it leads to %s",
                source.table,
                shape.time,
            )

    def read(self, interval: Interval) -> Pages:
        if self._buckets and (values := self._buckets.within(interval)):
            return self._select(interval, "key", self._partitions(self._buckets, values))
        return self._scan(interval, self._ranges())

    def sweep(self, interval: Interval, position: str | None) -> Pages:
        """Pieces are ranges of tokens: pieces of time would each visit every partition."""
        self.stopped_at, rows = None, 0

        def ranges() -> Iterator[tuple[int, ...]]:
            for each in self._ranges(position):
                if rows >= PIECE_ROWS:
                    self.stopped_at = str(each[0])
                    return
                yield each

        def counted(pages: Iterator[_Page]) -> Iterator[_Page]:
            nonlocal rows
            for page in pages:
                rows += len(page)
                yield page

        return Pages(self._columns, counted(self._scan(interval, ranges()).pages), self._shape)

    def _ranges(self, after: str | None = None) -> list[tuple[int, ...]]:
        """Each is open at its start. An ordered partitioner's ring is not split."""
        if not (ring := _RINGS.get(self._client.partitioner)):
            return [()]
        low, high = ring
        start = int(after) if after else low
        edges = (low + (high - low) * n // RANGES for n in range(RANGES + 1))
        return list(pairwise([start, *(edge for edge in edges if edge > start)]))

    def _scan(self, interval: Interval, ranges: Iterable[tuple[int, ...]]) -> Pages:
        return self._select(
            interval, "token" if self._client.partitioner in _RINGS else None, ranges
        )

    def _partitions(self, buckets: TimeBuckets, values: Sequence[object]) -> Iterator[Row]:
        """If the key has other parts, they are found by listing keys, which reads no rows."""
        at = self._key.index(buckets.column)
        is_whole_key = len(self._key) == 1
        cql = self._cql("list_partitions", only_one=is_whole_key)
        listed = chain.from_iterable(self._client.pages(cql, [()]))
        if sample := next(listed, None):
            buckets.check(sample[at])
            if is_whole_key:
                yield from ((value,) for value in values)
            else:
                wanted = set(map(str, values))
                yield from (key for key in chain([sample], listed) if str(key[at]) in wanted)

    def _select(self, interval: Interval, by: str | None, places: Iterable[Row]) -> Pages:
        bounds = self._bounds(interval)
        cql = self._cql(
            "select_rows", columns=self._columns, by=by, time=self._time, operators=list(bounds)
        )
        pages = self._client.pages(cql, ((*place, *bounds.values()) for place in places))
        if self._has_statics:  # A partition with only static values shows as a row without a key.
            at = self._columns.index(str(self._clustered_by))
            pages = ([row for row in page if row[at] is not None] for page in pages)
        return Pages(self._columns, pages, self._shape)

    def _bounds(self, interval: Interval) -> dict[str, object]:
        """CQL has no test for NULL, so without a start, rows without a time allow no filter."""
        if not (self._time and interval.start) or self._stored_time() in self._key:
            return {}
        start, end = self._time.bounds(interval)
        if isinstance(end, datetime):
            end += timedelta(microseconds=999)  # The driver cuts it to milliseconds.
        limit = _MAX_INT if self._types[self._time.name] == "int" else math.inf
        return {
            operator: value
            for operator, value in ((">=", start), ("<", end))
            if value is not None and not (isinstance(value, int) and abs(value) > limit)
        }

    def _stored_time(self) -> str | None:
        return self._uuids.get(self._time.name, self._time.name) if self._time else None

    def _can_seek(self) -> bool:
        """Only custom indexes, such as storage-attached ones, answer ranges."""
        indexes = getattr(self._table, "indexes", {}).values()
        indexed = [i.index_options["target"].strip('"') for i in indexes if i.kind == "CUSTOM"]
        return bool(self._time) and self._stored_time() in (self._clustered_by, *indexed)

    def _cql(self, template: str, /, **parameters: object) -> str:
        """CQL quotes names as DuckDB does."""
        place = {"table": self._table, "key": self._key}
        times = {"uuids": self._uuids, "as_millis": self._as_millis}
        return render(f"cassandra/{template}", "duckdb", **place, **times, **parameters)


def _in_milliseconds(shape: Shape, types: dict[str, str]) -> tuple[Shape, set[str]]:
    """Timestamps are read as numbers: the driver rounds far ones, and fails on any past 9999."""
    stamps = {fold(name): name for name, type_ in types.items() if type_ == "timestamp"}
    fields, columns = list(shape.fields), set()
    for at, field in enumerate(fields):
        if field.type in ("timestamp", "date") and not field.expr and fold(field.source) in stamps:
            fields[at] = replace(field, format="epoch_ms")
            columns.add(stamps[fold(field.source)])
    return replace(shape, fields=tuple(fields)), columns
