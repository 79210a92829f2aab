"""An Asset a table, which has an event only when the table has changed."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from airflow.sdk import Asset
from airflow.sdk.execution_time.context import InletEventsAccessor
from xxhash import xxh3_64_hexdigest

from retally.airflow.connections import from_airflow
from retally.pipeline.plan import AnyTable, Pipeline, ViewTable


def table_asset(pipeline: str | os.PathLike[str], table: str) -> Asset:
    """The Asset named `PIPELINE.TABLE`, from the pipeline's file or name."""
    name, table = Path(pipeline).name.removesuffix(".yaml").removesuffix(".yml"), table.lower()
    return Asset(name=f"{name}.{table}", uri=f"retally://{quote(name)}/{table}", group="retally")


def announced_version(asset: Asset) -> object:
    """The table's version in the Asset's last event."""
    events = InletEventsAccessor(asset.name, asset.uri).ascending(False).limit(1)
    return (events[0].extra or {}).get("version") if events else None


def present_version(pipeline: Pipeline, table: AnyTable) -> str | None:
    """Text that changes when the table's rows do. Rows that stay in their source have none.

    It comes from the ledger, not from this task's report, so that a change made by a failed try
    or by `retally run` is announced too.
    """
    from retally.warehouse.connect import open_warehouse

    tables = list(_shown_by(pipeline, table))
    marks: list[object] = [each.sql for each in tables if isinstance(each, ViewTable)]
    if any(not each.stores for each in tables if not isinstance(each, ViewTable)):
        return None
    with open_warehouse(pipeline, from_airflow, write=False) as warehouse:
        ledgers = [warehouse.ledger(store) for each in tables for store in each.stores]
    marks += [ledger and ledger.head.cursor.encode() for ledger in ledgers]
    return xxh3_64_hexdigest(repr(marks).encode())


def _shown_by(pipeline: Pipeline, table: AnyTable) -> Iterator[AnyTable]:
    """A table and, if it is a view, all that it looks through to."""
    reached = {table.name}
    for each in reversed(pipeline.tables.values()):
        if each.name in reached:
            yield each
            reached.update(each.inputs if isinstance(each, ViewTable) else ())
