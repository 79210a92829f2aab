"""`keep`: drops a table's old rows, once no rollup needs them."""

from collections.abc import Sequence

from msgspec.structs import replace

from retally.pipeline import spec
from retally.pipeline.buckets import Interval, Span
from retally.pipeline.plan import InputTable, RollupTable
from retally.tables.rollup import StoredRollup
from retally.tables.step import Change, ledger_of, step
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import CopyState, Definition, Head, Ledger
from retally.warehouse.scope import Scope


def retire(warehouse: Warehouse, table: InputTable, rollups: Sequence[RollupTable]) -> None:
    """Each stage is committed before the next, so a crash never counts a row twice, or not at all.

    The horizon moves, which keeps older rows out. All-time rollups add the rows behind it to their
    frozen bases, and published copies delete them. Then the rows go, with no delta.
    """
    if not (isinstance(table.settings, spec.Events) and table.settings.keep):
        return
    store, keep = table.stores[0], Span.parse(table.settings.keep)

    def followers_are_ready(head: Head) -> bool:
        ledgers = [warehouse.ledger(rollup.store, fresh=True) for rollup in rollups]
        return all(
            ledger
            and ledger.head.definition == Definition.of(rollup.store)
            and ledger.head.cursors.get(store.name) == head.cursor
            and not ledger.head.provisional
            for rollup, ledger in zip(rollups, ledgers, strict=True)
        )

    def move_horizon(ledger: Ledger) -> Change | None:
        head = ledger.head
        if head.provisional or not head.clock or head.horizon != head.dropped:
            return None
        expiry = keep.before(head.clock)
        horizon = min([expiry, *(r.buckets.floor(expiry) for r in rollups if r.buckets)])
        if (head.horizon and horizon <= head.horizon) or not followers_are_ready(head):
            return None
        expired = warehouse.count(warehouse.rows(store, Scope.of(Interval(end=horizon))))
        return Change(replace(head, expiry=expiry, horizon=horizon, rows=head.rows - expired))

    step(warehouse, store, move_horizon)
    head = ledger_of(warehouse, store).head
    if head.horizon == head.dropped or not followers_are_ready(head):
        return
    if any(head.copies.get(name, CopyState()).horizon != head.horizon for name in store.copies):
        return
    for rollup in rollups:
        StoredRollup(warehouse, rollup).freeze()
    warehouse.run("drop_rows", store=store, scope=Scope.of(Interval(end=head.horizon)))
    step(warehouse, store, lambda ledger: Change(replace(ledger.head, dropped=head.horizon)))
