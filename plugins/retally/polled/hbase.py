"""Reads an HBase table whose qualifiers are named like the columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from retally.clients.connections import Connection
from retally.clients.hbase import HBaseClient, Row
from retally.clients.hbase_cells import UNREADABLE, codec_of, is_packed, milliseconds
from retally.errors import unknown
from retally.pipeline import spec
from retally.pipeline.buckets import Interval
from retally.pipeline.shape import Field, Shape
from retally.polled import Pages, Reader
from retally.warehouse.local import pages

ROW_KEY = ":key"
"""The `from` of a column that holds the row key."""
type Timed = tuple[int, list[object]]
"""A row's latest cell time, and its fields: as text, unless they are packed."""


@contextmanager
def open_reader(source: spec.HBaseSource, shape: Shape, connection: Connection) -> Iterator[Reader]:
    with HBaseClient(connection) as client:
        yield HBaseReader(client, source, shape)


class HBaseReader(Reader):
    def __init__(self, client: HBaseClient, source: spec.HBaseSource, shape: Shape) -> None:
        self._client = client
        self._source = source
        self.fields = [field for field in shape.fields if not field.expr]
        self.ignored: set[bytes] = set()
        """The undeclared columns that have been met."""
        named = [
            f.source if ":" in f.source else f"{source.family}:{f.source}" for f in self.fields
        ]
        self._families = {name.partition(":")[0] for name in named} - {""} or {source.family}
        self._columns = [name.lower().encode() for name in named]
        self._declared = set(self._columns)
        self._key = [at for name in shape.key for at, f in enumerate(self.fields) if f.name == name]

    def read(self, interval: Interval) -> Pages:
        rows = (values for _, values in self.rows())
        return Pages([field.source for field in self.fields], pages(rows))

    def rows(self, written_since: datetime | None = None) -> Iterator[Timed]:
        client, table = self._client, self._source.table
        present = client.families(table)
        for family in self._families.difference(present):
            raise unknown("family", family, present).within(table)
        if written_since is None:
            return map(self._values, client.scan(table, columns=self._families))
        # A scan by time gives only the cells of that time, so the rows are then fetched whole.
        since = milliseconds(written_since)
        touched = client.scan(
            table, columns=self._families, written_since=since, where="FirstKeyOnlyFilter()"
        )
        return map(self._values, client.get(table, (row.key for row in touched), self._families))

    def row(self, key: str) -> Iterator[Timed]:
        return map(self._values, self._client.get(self._source.table, [key], self._families))

    def _values(self, row: Row) -> Timed:
        cells = {column.lower(): value for column, value in row.cells.items()}
        self.ignored.update(cells.keys() - self._declared)
        cells[ROW_KEY.encode()] = row.key
        found = list(map(cells.get, self._columns))
        if any(found[at] is None for at in self._key):
            # A key that has no cells is the row key.
            separator = self._source.separator.encode()
            parts = row.key.split(separator) if len(self._key) > 1 else [row.key]
            if len(parts) == len(self._key):
                for at, part in zip(self._key, parts, strict=True):
                    found[at] = part if found[at] is None else found[at]
        values = map(self._unpacked, self.fields, found, strict=True) if self._is_binary else found
        return max(row.times.values()), list(values)

    @property
    def _is_binary(self) -> bool:
        return self._source.encoding == "binary"

    def _unpacked(self, field: Field, data: bytes | None) -> object:
        type_ = "bigint" if (field.format or "").startswith("epoch") else field.type
        if data is None or not is_packed(type_, "binary"):
            return data
        try:
            return codec_of(type_, "binary").decode(data)
        except UNREADABLE:
            return f"0x{data.hex().upper()}"  # It fits no type, and so makes a bad row.
