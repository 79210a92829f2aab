"""Makes a change log of an HBase table, from how its rows differ from those already logged.

Cell times alone would not do: a deleted cell leaves no time behind, and writers may set any.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from msgspec.structs import replace

from retally.pipeline import spec
from retally.pipeline.buckets import Span, utcnow
from retally.pipeline.plan import InputTable
from retally.polled import Reader
from retally.polled.hbase import HBaseReader, Timed
from retally.tables.polling import history
from retally.warehouse.base import Warehouse
from retally.warehouse.local import pages
from retally.warehouse.templates import render

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from retally.sources.reader import Incoming

_EPOCH = datetime(1970, 1, 1)
_LAST_MILLISECOND = (datetime.max - _EPOCH) // timedelta(milliseconds=1)


def read_operations(
    warehouse: Warehouse, table: InputTable, reader: Reader, start: datetime | None
) -> Incoming:
    """The operations for the rows written since `start`. A sweep also finds the rows that went."""
    source, log = table.settings.source, table.stores[0]
    assert isinstance(source, spec.HBaseSource)
    assert isinstance(reader, HBaseReader)
    since = history(source).start
    start = start or since
    is_sweep = start == since
    incoming = read_as_inserts(warehouse.local, table, reader, reader.rows(start))
    outcome, key = incoming.files[0], table.shape.key
    if outcome.problem or not (outcome.rows or is_sweep):
        return incoming
    keys = None
    if not is_sweep:
        select = render("hbase/select_incoming", "duckdb", columns=key)
        keys = warehouse.upload(select, {name: log.columns[name] for name in key})
    latest = warehouse.sql("hbase/select_latest", log=log, rows=warehouse.rows(log), keys=keys)
    now = utcnow()
    logged = {"log": log, "latest": warehouse.download(latest, log.columns), "key": key}
    if is_sweep:
        expiry = Span.parse(source.retains).before(now) if source.retains else None
        forgotten = max(filter(None, (since, expiry)), default=None)
        deletes = render("hbase/add_deletes", "duckdb", now=now, forgotten=forgotten, **logged)
        outcome.rows += warehouse.local.execute(deletes).fetchall()[0][0]
    warehouse.local.execute(render("hbase/keep_differences", "duckdb", **logged))
    return incoming


def read_as_inserts(
    db: DuckDBPyConnection, table: InputTable, reader: HBaseReader, rows: Iterable[Timed]
) -> Incoming:
    """Leaves checked and typed rows in `incoming`, with their cell times as their sequence."""
    from retally.sources.reader import read_rows

    # The table's own columns may be named like the envelope's.
    fields = tuple(replace(field, source=f":{field.name}") for field in table.shape.fields)
    names = ["row_id", "op", "op_timestamp", *(f":{field.name}" for field in reader.fields)]
    operations = ((at, "insert", _instant(at), *values) for at, values in rows)
    incoming = read_rows(db, names, pages(operations), replace(table.shape, fields=fields))
    incoming.files[0].ignored = sorted(name.decode(errors="replace") for name in reader.ignored)
    return incoming


def _instant(cell_time: int) -> datetime | None:
    """Some writers put a counter, or nanoseconds, in a cell's time."""
    return _EPOCH + timedelta(milliseconds=cell_time) if cell_time <= _LAST_MILLISECOND else None
