"""Publishes to HBase: one put or delete a touched key, stamped with its batch's time.

HBase keeps the cell with the latest stamp, so a repeated or overtaken attempt changes nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, groupby

import msgspec
from duckdb import DuckDBPyConnection
from xxhash import xxh3_64_hexdigest

from retally.clients.connections import Connection
from retally.clients.hbase import HBaseClient, TableMissing
from retally.clients.hbase_cells import is_packed, milliseconds
from retally.clients.hbase_writer import Writer
from retally.errors import DataError
from retally.pipeline.plan import Copy, Pipeline
from retally.publish.hbase_family import Family, owner_of
from retally.publish.hbase_layout import Cells, Layout, Values
from retally.publish.publisher import Publisher, Shipment
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Cursor
from retally.warehouse.local import spool
from retally.warehouse.templates import render

_PAGE_ROWS = 2048
_OVERLAY_STAMP = "overlay-"
_COMPARED = {"table": "string", "row_key": "string", "cells": "string"}


@contextmanager
def open_publisher(pipeline: Pipeline, copy: Copy, connection: Connection) -> Iterator[Publisher]:
    with HBaseClient(connection) as client:
        yield HBasePublisher(client, copy, owner_of(pipeline, copy))


class HBasePublisher(Publisher):
    def __init__(self, client: HBaseClient, copy: Copy, owner: str) -> None:
        self._client = client
        self._relation = copy.relation
        self._layout = Layout(copy)
        self._owner = owner
        self._families: list[Family] = []

    def prepare(self, recorded: Cursor | None) -> Cursor | None:
        """A table with no rows may have been dropped or emptied, so it gets them all."""
        self._families = [
            Family.make(self._client, self._layout, sheet, self._owner)
            for sheet in self._layout.sheets
        ]
        return recorded if recorded and not any(f.is_empty() for f in self._families) else None

    def send(self, shipment: Shipment) -> None:
        stamp = milliseconds(shipment.stamp)
        for family in self._families:
            is_whole = shipment.since is None
            needs_sweep = is_whole and not family.is_blank()
            with self._client.writer(family.sheet.table, timestamp=stamp) as writer:
                if is_whole:
                    for row in stream(shipment.db, shipment.rows):
                        writer.put(family.sheet.key.of(row), family.cells(row))
                else:
                    self._send_changes(shipment, family, writer)
            if needs_sweep:
                family.sweep(stamp)

    def compare(self, shipment: Shipment) -> str:
        wanted: list[str] = []
        found: list[str] = []
        for at, sheet in enumerate(self._layout.sheets):
            family = Family(self._client, self._layout, sheet, self._owner.encode(), (), False)
            stored: Iterable[tuple[bytes, Cells]] = ()
            with suppress(TableMissing):
                family = Family.find(self._client, self._layout, sheet, self._owner)
                stored = ((row.key, row.cells) for row in family.scan())
            due = (
                (sheet.key.of(row), family.cells(row)) for row in stream(shipment.db, shipment.rows)
            )
            for side, rows, name in ((wanted, due, "wanted"), (found, stored, "found")):
                shown = ((sheet.table, _text(key), _listed(cells)) for key, cells in rows)
                side.append(spool(shipment.folder / f"{name}-{at}.jsonl", _COMPARED, shown))
        return render("hbase/compare_rows", "duckdb", wanted=wanted, found=found)

    def finish(self, warehouse: Warehouse) -> None:
        target, columns = self._layout.target, self._relation.columns
        if not target.overlay:
            return
        mapping = [
            f"{target.family}:{name}{'#b' if is_packed(type_, target.encoding) else ''}"
            for name, type_ in columns.items()
        ]
        shape = {"table": target.table, "columns": columns, "mapping": mapping}
        stamp = _OVERLAY_STAMP + xxh3_64_hexdigest(msgspec.json.encode(shape))
        present = warehouse.stamp(target.overlay)
        if present == stamp:
            return
        if present is not None:
            if not present.startswith(_OVERLAY_STAMP):
                raise DataError(f"overlay: {target.overlay} is in the way; name another")
            warehouse.run("hbase/drop_overlay", overlay=target.overlay)
        warehouse.run("hbase/create_overlay", overlay=target.overlay, stamp=stamp, **shape)

    def _send_changes(self, shipment: Shipment, family: Family, writer: Writer) -> None:
        key_of, columns = family.sheet.key.of, family.columns
        gone: list[bytes] = []

        def delete_gone() -> None:
            # A row that came and went unsent may have the key of one that is someone else's.
            for key in [row.key for row in family.get(gone, ())] if family.is_shared else gone:
                writer.delete(key, columns)
            gone.clear()

        for row, earlier in self._versions(shipment):
            key = row and key_of(row)
            held: set[bytes] = set(columns if family.is_shared else ())
            left = set()
            for version in earlier:
                if (old_key := key_of(version)) == key:
                    held.update(family.cells(version))
                else:
                    left.add(old_key)
            if row:
                cells = family.cells(row)
                writer.put(key_of(row), cells, held.difference(cells))
            gone += left
            if len(gone) >= _PAGE_ROWS:
                delete_gone()
        delete_gone()

    def _versions(self, shipment: Shipment) -> Iterator[tuple[Values | None, list[Values]]]:
        """For each touched key: its row, unless it left, and the versions that HBase may hold."""
        relation = self._relation
        positions = [list(relation.columns).index(column) for column in relation.key]
        select = partial(
            render, "hbase/order_versions", "duckdb", rows=shipment.rows, key=relation.key
        )
        for row in stream(shipment.db, select(fresh=True)):
            yield row, []
        ordered = stream(shipment.db, select(fresh=False))
        for _, group in groupby(ordered, lambda row: [row[at] for at in positions]):
            versions: list[Values] = list(group)
            yield (versions.pop() if versions[-1][-1] > 0 else None), versions


def stream(db: DuckDBPyConnection, select: str) -> Iterator[Values]:
    result = db.execute(select)
    return chain.from_iterable(iter(lambda: result.fetchmany(_PAGE_ROWS), []))


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def _listed(cells: Cells) -> str:
    listed = {_text(column): _text(value) for column, value in sorted(cells.items())}
    return msgspec.json.encode(listed).decode()
