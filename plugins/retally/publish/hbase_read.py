"""Reads a table's rows back from its HBase copy, or from its HBase source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from retally.clients.hbase import HBaseClient, Row
from retally.clients.hbase_cells import UNREADABLE
from retally.clients.hbase_writer import MAX_KEY_BYTES, shown
from retally.errors import DataError
from retally.pipeline import spec
from retally.pipeline.buckets import Interval
from retally.pipeline.plan import Copy, InputTable, Pipeline
from retally.polled.hbase import ROW_KEY, HBaseReader
from retally.publish.hbase import stream
from retally.publish.hbase_family import Family, owner_of
from retally.publish.hbase_layout import Layout, Sheet, as_instant
from retally.tables.hbase_log import read_as_inserts
from retally.tables.polling import history
from retally.warehouse.local import local_engine, pages
from retally.warehouse.templates import render

_TYPED_AT_ONCE = 50_000
"""A source's rows are checked a page at a time, so that memory does not grow with the table."""


@dataclass(frozen=True)
class Selection:
    columns: Sequence[str]
    equal: Mapping[str, Any] = field(default_factory=dict)
    """Python values of the columns' types. None picks the rows with NULL."""
    time: str | None = None
    """The column that `interval` is of."""
    interval: Interval = field(default_factory=Interval)

    @property
    def needed(self) -> list[str]:
        timed = [self.time] if self.time and not self.interval.is_unbounded else []
        return list(dict.fromkeys([*self.columns, *self.equal, *timed]))

    def apply(self, rows: Iterable[Mapping[str, Any]]) -> Iterator[tuple[Any, ...]]:
        for row in rows:
            if all(row[name] == value for name, value in self.equal.items()) and self._is_in(row):
                yield tuple(row[name] for name in self.columns)

    def _is_in(self, row: Mapping[str, Any]) -> bool:
        if not self.time or self.interval.is_unbounded:
            return True
        if row[self.time] is None:
            return False
        at, start, end = as_instant(row[self.time]), self.interval.start, self.interval.end
        return (not start or start <= at) and (not end or at < end)


def read_copy(
    client: HBaseClient, pipeline: Pipeline, copy: Copy, selection: Selection
) -> Iterator[tuple[Any, ...]]:
    """Streams exactly the selected rows, by a get, key ranges or an index where it can."""
    layout, needed = Layout(copy), selection.needed

    def family_of(sheet: Sheet) -> Family:
        return Family.find(client, layout, sheet, owner_of(pipeline, copy))

    def decoded(row: Row) -> dict[str, Any]:
        values = dict.fromkeys(needed)
        for name in needed:
            if (data := row.cells.get(layout.columns[name])) is not None:
                try:
                    values[name] = layout.codecs[name].decode(data)
                except UNREADABLE:
                    raise DataError(
                        f"{name} of the row {shown(row.key)} in {layout.main.table} is "
                        f"{shown(data)}, which is no {copy.relation.columns[name]}"
                    ) from None
        return values

    # HBase leaves out a row that has none of the columns asked for, so one must never be NULL.
    anchor = [name for name in copy.store.never_null if name in layout.columns][:1]
    columns = [layout.columns[name] for name in {*needed, *anchor}] if anchor else None
    sheet, reads = layout.plan(selection.equal, selection.time, selection.interval)
    main = family_of(layout.main)
    first, wanted = (main, columns) if sheet is layout.main else (family_of(sheet), None)
    if reads.key:
        rows = first.get([reads.key] if len(reads.key) <= MAX_KEY_BYTES else [], wanted)
    else:
        ranges = (bounds for bounds in reads.ranges if len(bounds[0]) <= MAX_KEY_BYTES)
        rows = chain.from_iterable(first.scan(start, stop, wanted) for start, stop in ranges)
    if first is not main:
        rows = main.get((entry.cells[layout.pointer] for entry in rows), columns)
    return selection.apply(map(decoded, rows))


def read_source(
    client: HBaseClient, table: InputTable, selection: Selection
) -> Iterator[tuple[Any, ...]]:
    """The selected rows as they are now. Only a filter on the row key itself saves a whole scan."""
    source = table.settings.source
    assert isinstance(source, spec.HBaseSource)
    reader = HBaseReader(client, source, table.shape)
    keyed = (f.name for f in reader.fields if f.source == ROW_KEY and f.type == "string")
    key = next(filter(None, map(selection.equal.get, keyed)), None)
    names = list(table.settings.columns)
    rows = reader.row(key) if key else reader.rows(history(source).start)
    for page in pages(rows, _TYPED_AT_ONCE):
        with local_engine() as (db, _):
            outcome = read_as_inserts(db, table, reader, page).files[0]
            if outcome.problem or (outcome.bad and table.settings.on_bad_row == "hold"):
                raise DataError(f"{source.table}: {outcome.problem or 'it has bad rows'}")
            typed = stream(db, render("hbase/select_incoming", "duckdb", columns=names))
            yield from selection.apply(dict(zip(names, row, strict=True)) for row in typed)
