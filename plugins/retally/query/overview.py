"""What a pipeline's page shows: its tables, their recent batches, restatements and rejects."""

from datetime import datetime

from msgspec import Struct

from retally.errors import unknown
from retally.pipeline.plan import AnyTable, InputTable, Pipeline, RollupTable
from retally.query.status import LATENESS_LABELS, TableStatus, status
from retally.query.subject import Subject
from retally.tables.step import ledger_of
from retally.warehouse.base import Warehouse
from retally.warehouse.scope import Scope

SHOWN_BATCHES = 48
SHOWN_BUCKETS = 288
SHOWN_REJECTS = 100
SHOWN_CHARACTERS = 500


class Load(Struct):
    """The rows of one batch, by how far they were behind the table's clock."""

    at: datetime
    lateness: dict[str, int]


class Queryable(Struct):
    """What an aggregate query can ask of a table."""

    columns: dict[str, str]
    time: str | None
    every: str | None
    hbase: bool


class Overview(Struct):
    """A pipeline's state."""

    pipeline: str
    description: str | None
    warehouse: str | None
    tables: dict[str, TableStatus]
    bands: list[str]
    loads: dict[str, list[Load]]
    queryable: dict[str, Queryable]


class Bucket(Struct):
    """A bucket's groups, by whether they were last written before its end or after."""

    start: datetime
    on_time: int = 0
    restated: int = 0
    restated_at: datetime | None = None


class Reject(Struct):
    """A rejected row. Long text is cut short."""

    file: str
    line: int | None
    reason: str
    text: str | None


class Rejects(Struct):
    """How many rows a table has rejected, and the last of them by file and line."""

    count: int
    last: list[Reject]


def overview(warehouse: Warehouse, pipeline: Pipeline) -> Overview:
    loads = {name: _loads(warehouse, table) for name, table in pipeline.tables.items()}
    return Overview(
        pipeline=pipeline.name,
        description=pipeline.settings.dag.description,
        warehouse=pipeline.settings.warehouse,
        tables=status(warehouse, pipeline),
        bands=list(LATENESS_LABELS.values()),
        loads={name: found for name, found in loads.items() if found},
        queryable={name: _queryable(Subject.named(pipeline, name)) for name in pipeline.catalog},
    )


def restatements(warehouse: Warehouse, pipeline: Pipeline, name: str) -> list[Bucket]:
    """The latest buckets that a rollup's recent batches wrote to, and what still stands of that."""
    rollups = {n: t for n, t in pipeline.tables.items() if isinstance(t, RollupTable) and t.buckets}
    if (rollup := rollups.get(name.lower())) is None:
        raise unknown("rollup with buckets", name, rollups)
    assert rollup.buckets
    ledger = ledger_of(warehouse, rollup.store)
    batches = [batch for batch in ledger.batches if batch.came][-SHOWN_BATCHES:]
    if not batches:
        return []
    by_number = {batch.number: batch for batch in batches}
    written = warehouse.fetch(
        "aggregate/count_written",
        rows=warehouse.rows(rollup.store, Scope.union(batch.touched for batch in batches)),
        time=rollup.store.time,
        first=batches[0].number,
        limit=SHOWN_BUCKETS * len(batches),
    )
    buckets: dict[datetime, Bucket] = {}
    for start, number, groups in written:
        if not (batch := by_number.get(number)):
            continue  # It was committed after the ledger was read.
        bucket = buckets.setdefault(start, Bucket(start))
        if batch.clock and start < rollup.buckets.floor(batch.clock):
            bucket.restated += groups
            bucket.restated_at = batch.committed_at
        else:
            bucket.on_time += groups
    return list(buckets.values())[:SHOWN_BUCKETS][::-1]


def rejects(warehouse: Warehouse, pipeline: Pipeline, name: str) -> Rejects:
    inputs = {n: t for n, t in pipeline.tables.items() if isinstance(t, InputTable) and t.stores}
    if (table := inputs.get(name.lower())) is None:
        raise unknown("input table", name, inputs)
    if warehouse.ledger(table.stores[0]) is None:
        return Rejects(0, [])
    rows = warehouse.fetch(
        "aggregate/select_last_rejects",
        rejects=warehouse.sql("select_rejects", store=table.stores[0]),
        characters=SHOWN_CHARACTERS,
        limit=SHOWN_REJECTS,
    )
    return Rejects(rows[0][0] if rows else 0, [Reject(*row[1:]) for row in rows])


def _loads(warehouse: Warehouse, table: AnyTable) -> list[Load]:
    ledger = warehouse.ledger(table.stores[0]) if table.stores else None
    batches = [batch for batch in ledger.batches if batch.lateness] if ledger else []
    return [
        Load(batch.committed_at, {LATENESS_LABELS[band]: n for band, n in batch.lateness.items()})
        for batch in batches[-SHOWN_BATCHES:]
    ]


def _queryable(subject: Subject) -> Queryable:
    every = subject.rollup.settings.every if subject.rollup else None
    return Queryable(subject.columns, subject.time, every, subject.hbase is not None)
