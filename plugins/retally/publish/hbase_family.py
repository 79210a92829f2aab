"""The column family that holds one table of a copy, and which of its cells are Retally's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from retally.clients.hbase import HBaseClient, Row, TableMissing
from retally.clients.hbase_writer import split_column
from retally.errors import DataError
from retally.pipeline.plan import Copy, Pipeline
from retally.publish.hbase_layout import Cells, Layout, Sheet, Values

OWNER = "retally"
"""The attribute that names the table whose copy a family was made for."""


def owner_of(pipeline: Pipeline, copy: Copy) -> str:
    return f"{pipeline.database}.{copy.relation.name}"


@dataclass(frozen=True)
class Family:
    """All of a family that Retally made is its own. In an adopted one, it marks its rows."""

    client: HBaseClient
    layout: Layout
    sheet: Sheet
    owner: bytes
    made: Sequence[bytes]
    """The families that were made for this copy, under earlier settings too."""
    is_shared: bool

    @classmethod
    def find(cls, client: HBaseClient, layout: Layout, sheet: Sheet, owner: str) -> Family:
        """Raises TableMissing if the table or the family is not there."""
        families = client.families(sheet.table)
        made = [name.encode() for name, about in families.items() if about.get(OWNER) == owner]
        if not (made or layout.target.adopt):
            raise DataError(
                f"the HBase table {sheet.table} was not made for {owner}: name another, "
                "or set `adopt: true` to write among its rows"
            )
        if layout.target.family not in families:
            raise TableMissing(f"{sheet.table} has no family {layout.target.family}")
        is_shared = layout.family not in made
        if is_shared and not layout.target.adopt:
            raise DataError(
                f"the family {layout.target.family} of {sheet.table} was not made for {owner}: "
                "name another, or set `adopt: true` to write among its cells"
            )
        return cls(client, layout, sheet, owner.encode(), made, is_shared)

    @classmethod
    def make(cls, client: HBaseClient, layout: Layout, sheet: Sheet, owner: str) -> Family:
        try:
            return cls.find(client, layout, sheet, owner)
        except TableMissing:
            # If a compaction dropped a delete's marker, a stale put could revive the row.
            attributes = {OWNER: owner, "KEEP_DELETED_CELLS": "TRUE"}
            family = layout.target.family
            if client.exists(sheet.table):
                client.add_family(sheet.table, family, attributes)
            else:
                client.create_table(sheet.table, {family: attributes}, sheet.key.salts[1:])
            return cls.find(client, layout, sheet, owner)

    @property
    def columns(self) -> Sequence[bytes]:
        """The columns, or the whole family, that make up a row."""
        return [*self.sheet.columns, self.layout.marker] if self.is_shared else [self.layout.family]

    def cells(self, row: Values) -> Cells:
        cells = self.sheet.cells(row)
        if self.is_shared or not cells:
            cells[self.layout.marker] = self.owner
        return cells

    def scan(
        self, start: bytes = b"", stop: bytes = b"", columns: Sequence[bytes] | None = None
    ) -> Iterator[Row]:
        return self._own(
            self.client.scan(self.sheet.table, start, stop, self._with_marker(columns))
        )

    def get(self, keys: Iterable[bytes], columns: Sequence[bytes] | None = None) -> Iterator[Row]:
        return self._own(self.client.get(self.sheet.table, keys, self._with_marker(columns)))

    def is_empty(self) -> bool:
        return next(self.scan(), None) is None

    def is_blank(self) -> bool:
        """Whether there is nothing to sweep: no earlier family, and no cell of anyone's."""
        return list(self.made) == [self.layout.family] and self.is_empty()

    def sweep(self, stamp: int) -> None:
        """Deletes Retally's cells from before `stamp`, once the live ones are written at it."""
        table = self.sheet.table
        with self.client.writer(table, timestamp=stamp - 1) as writer:
            for row in self.scan() if self.is_shared else ():
                if stale := [column for column, at in row.times.items() if at < stamp]:
                    writer.delete(row.key, stale)
            if self.made:
                for row in self.client.scan(table, columns=self.made, where="KeyOnlyFilter()"):
                    if old := {split_column(c)[0] for c, at in row.times.items() if at < stamp}:
                        writer.delete(row.key, old)

    def _with_marker(self, columns: Sequence[bytes] | None) -> Sequence[bytes]:
        return self.columns if columns is None else [*columns, self.layout.marker]

    def _own(self, rows: Iterator[Row]) -> Iterator[Row]:
        marker = self.layout.marker
        return (r for r in rows if r.cells.get(marker) == self.owner) if self.is_shared else rows
