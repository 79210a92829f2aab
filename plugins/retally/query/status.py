"""How fresh each table is, how late its rows come, and what it is waiting for."""

from collections import Counter
from datetime import datetime
from itertools import pairwise

from msgspec import Struct

from retally.pipeline import spec
from retally.pipeline.plan import AnyTable, InputTable, Pipeline, RollupTable, Store
from retally.sources.reader import SNAPSHOT_SEQ
from retally.tables.files import loader_of
from retally.tables.intake import LATENESS
from retally.tables.report import Report
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import CopyState, Held, Ledger

SHOWN_GAPS = 10
LATENESS_LABELS = {
    "on time": "on time",
    **{band: f"under {edge}" for band, edge in pairwise(LATENESS)},
    LATENESS[-1]: f"over {LATENESS[-1]}",
}


class Gaps(Struct):
    """Runs of `row_id` that an op-log has skipped so far."""

    count: int
    first: list[tuple[int, int]]


class TableStatus(Struct, kw_only=True):
    kind: str
    rows: int | None = None
    refreshed_at: datetime | None = None
    """When its rows last changed."""
    clock: datetime | None = None
    lateness: dict[str, int] = {}
    """The rows of recent batches, by how far they were behind the clock."""
    held: list[Held] = []
    provisional: bool = False
    """Whether rows are known to be missing, here or upstream."""
    pending: list[str] = []
    gaps: Gaps | None = None
    closed_before: datetime | None = None
    dropped_before: datetime | None = None


def status(warehouse: Warehouse, pipeline: Pipeline) -> dict[str, TableStatus]:
    return {name: _status(warehouse, pipeline, table) for name, table in pipeline.tables.items()}


def _status(warehouse: Warehouse, pipeline: Pipeline, table: AnyTable) -> TableStatus:
    ledgers = [ledger for store in table.stores if (ledger := warehouse.ledger(store))]
    if len(ledgers) < len(table.stores):
        return TableStatus(kind=table.kind, pending=["its first run"])
    if not ledgers:
        return TableStatus(kind=table.kind)
    intake, head = ledgers[0], ledgers[-1].head
    changed = [batch.committed_at for batch in ledgers[-1].batches if batch.came or batch.left]
    return TableStatus(
        kind=table.kind,
        rows=head.rows,
        refreshed_at=max(changed, default=head.committed_at),
        clock=head.clock,
        lateness=_lateness(intake),
        held=list(intake.head.held),
        provisional=intake.head.provisional,
        pending=_pending(warehouse, pipeline, table, ledgers),
        gaps=_gaps(warehouse, table.stores[0]),
        closed_before=head.closed,
        dropped_before=head.dropped,
    )


def _lateness(ledger: Ledger) -> dict[str, int]:
    totals = sum((Counter(batch.lateness) for batch in ledger.batches), Counter[str]())
    return {label: totals[band] for band, label in LATENESS_LABELS.items() if totals[band]}


def _pending(
    warehouse: Warehouse, pipeline: Pipeline, table: AnyTable, ledgers: list[Ledger]
) -> list[str]:
    pending, head = [], ledgers[-1].head
    if isinstance(table, InputTable) and isinstance(
        source := table.settings.source, spec.FileSource
    ):
        files = loader_of(warehouse, pipeline, table, source, Report()).pending(ledgers[0])
        held = {item.file for item in ledgers[0].head.held}
        if count := sum(file.path not in held for file in files):
            pending.append(f"{count:,} new or changed file{'s' * (count > 1)}")
    inputs = list(table.stores[:-1])
    if isinstance(table, RollupTable):
        origins = (table.input.origin, *(join.relation.origin for join in table.joins))
        inputs = [origin for origin in origins if isinstance(origin, Store)]
    for store in inputs:
        ledger = warehouse.ledger(store)
        if not ledger or (store.kind == "lookup" and not ledger.head.filled):
            pending.append(f"the first load of {store.name}")
        elif head.cursors.get(store.name) != ledger.head.cursor:
            pending.append(f"changes in {store.name}")
    for copy in table.copies:
        if head.copies.get(copy.name, CopyState()).cursor != head.cursor:
            pending.append(f"publishing to {copy.target.table} on {copy.target.connection}")
    if head.poll.sweep_from:
        pending.append(f"a sweep from {head.poll.sweep_from}")
    return pending


def _gaps(warehouse: Warehouse, store: Store) -> Gaps | None:
    if store.definition.get("log") != "oplog":
        return None
    log = warehouse.rows(store)
    gaps = warehouse.fetch("changes/find_gaps", log=log, snapshot=SNAPSHOT_SEQ, limit=SHOWN_GAPS)
    return Gaps(gaps[0][2] if gaps else 0, [(first, last) for first, last, _ in gaps])
