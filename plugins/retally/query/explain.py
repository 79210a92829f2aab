"""The statements of a typical run, written without a connection."""

from collections.abc import Iterator

from msgspec.structs import replace

from retally.clients.connections import Connection
from retally.pipeline.buckets import Interval, timemachine, utcnow
from retally.pipeline.plan import AnyTable, InPlace, InputTable, Pipeline, RollupTable, Store
from retally.tables.feed import Changes, select_columns
from retally.tables.in_place import Events
from retally.tables.phoenix import ExplainedEvents
from retally.tables.rollup_rows import RollupRows
from retally.tables.state import State
from retally.tables.views import stamp_of, views_of
from retally.warehouse.base import STORE_STAMP, Commit, Delta, Warehouse
from retally.warehouse.embedded import Embedded
from retally.warehouse.hive import NOTE_COLUMNS, Hive
from retally.warehouse.ledger import FORMAT, Batch, Definition, Head
from retally.warehouse.scope import Scope


class _Recording(Warehouse):
    statements: list[str]

    def execute(self, sql: str) -> None:
        self.statements.append(sql.removesuffix(";") + ";")


class _RecordingHive(_Recording, Hive):
    pass


class _RecordingEmbedded(_Recording, Embedded):
    pass


def explain(pipeline: Pipeline) -> Iterator[str]:
    """For each table: its storage, its views, and a second batch that touches the last hour."""
    warehouse: _Recording
    if conn_id := pipeline.settings.warehouse:
        warehouse = _RecordingHive(
            pipeline, Connection(id=conn_id, type="hiveserver2", host="unused")
        )
    else:
        warehouse = _RecordingEmbedded(pipeline, write=False)
    scope = Scope.of(Interval(timemachine(utcnow(), 60, -1), timemachine(utcnow(), 60, 0)))
    for table in pipeline.tables.values():
        warehouse.statements = [f"-- {table.name} ({table.kind})"]
        for store in table.stores:
            warehouse.run(
                "create_store", store=store, seed=_head(store).encode(), stamp=STORE_STAMP
            )
        for name, select in views_of(warehouse, table).items():
            warehouse.run("create_view", view=name, select=select(), stamp=stamp_of(table))
        for store, delta in zip(table.stores, _deltas(warehouse, table, scope), strict=True):
            _commit(warehouse, store, delta, scope)
        yield from warehouse.statements


def _deltas(warehouse: Warehouse, table: AnyTable, scope: Scope) -> Iterator[str | None]:
    """The delta of each store. None stands for rows that were checked on the worker."""
    if isinstance(table, InputTable) and table.stores:
        yield None
        if table.kind == "changes":
            log = table.stores[0]
            yield State(warehouse, table).advance(_head(log), _arrivals(warehouse, log, scope))
    elif isinstance(table, RollupTable):
        source, origin = table.input, table.input.origin
        joined = [f"SELECT * FROM {warehouse.name(join.relation.name)}" for join in table.joins]
        if isinstance(origin, InPlace):
            events = Events(warehouse, table, origin)
            if source.is_remote:
                events = ExplainedEvents(warehouse, table, origin, Connection(id=""))
            yield RollupRows(warehouse, events.rollup, events.rows, joined).recompute(scope)
            return
        rows = RollupRows(
            warehouse,
            table,
            lambda s: select_columns(warehouse, source, warehouse.rows(origin, s), table.reads),
            joined,
        )
        removals = not source.grows_only
        changed = _arrivals(warehouse, origin, scope, removals=removals)
        changed = select_columns(warehouse, source, changed, table.reads, "_sign")
        yield rows.apply(Changes(changed, scope, removals))


def _arrivals(warehouse: Warehouse, store: Store, scope: Scope, *, removals: bool = False) -> str:
    came = warehouse.rows(store, scope)
    return warehouse.sql(
        "select_changes", store=store, cursor=1, came=came, removals=removals, net=True
    )


def _commit(warehouse: Warehouse, store: Store, delta: str | None, scope: Scope) -> None:
    rows = warehouse.materialise(delta) if delta else "SELECT * FROM checked_rows"
    left, head = int(delta is not None), _head(store)
    commit = Commit(
        store,
        head,
        replace(head, batch=2, oldest=0 if store.is_followed else 2),
        Batch(number=2, attempt="example", committed_at=utcnow(), came=1, left=left),
        Delta(rows, came=1, left=left, growth=0, touched=scope),
    )
    physical = store.columns | NOTE_COLUMNS
    warehouse.run("apply_commit", commit=commit, rejects=None, physical=physical, hashes=())


def _head(store: Store) -> Head:
    return Head(format=FORMAT, definition=Definition.of(store), id="example", batch=1)
