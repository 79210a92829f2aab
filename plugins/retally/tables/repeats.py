"""Finds the incoming rows whose key has come before."""

from retally.pipeline.plan import Columns, Store
from retally.pipeline.types import FLOATS
from retally.tables.diff import matching
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Head
from retally.warehouse.scope import EVERYTHING, Scope
from retally.warehouse.templates import render


class Repeats:
    """Compares `incoming` with itself and, given its `head`, with what a store has."""

    def __init__(self, warehouse: Warehouse, store: Store, head: Head | None) -> None:
        self._warehouse = warehouse
        self._store = store
        self._epochs = head.epochs if head else ()
        bounded = [name for name in store.never_null if store.columns[name] not in FLOATS]
        survey = render("intake/survey_rows", "duckdb", key=store.key, bounded=bounded)
        [(within_batch, *edges)] = warehouse.local.sql(survey).fetchall()
        bounds = dict(zip(bounded, zip(edges[::2], edges[1::2], strict=True), strict=True))
        self._earlier = self._stored(bounds) if head and head.rows else None
        self.possible = bool(within_batch or self._earlier)

    def find(self) -> None:
        """Fills the local table `repeats`."""
        store = self._store
        # A computed column follows from the others, and a later one was not there to compare.
        skipped = {*store.key, *store.definition["computed"]}

        def compared(columns: Columns) -> Columns:
            return {c: t for c, t in columns.items() if c in store.columns and c not in skipped}

        epochs = [(epoch.last_batch, compared(epoch.columns)) for epoch in self._epochs]
        self._warehouse.local.execute(
            render(
                "intake/find_repeats",
                "duckdb",
                store=store,
                key=store.definition["key"],
                earlier=self._earlier,
                epochs=[*epochs, (None, compared(store.columns))],
            )
        )

    def _stored(self, bounds: dict[str, tuple[object, object]]) -> str | None:
        """The stored rows with an incoming key, as a local SELECT, if there are any."""
        warehouse, store = self._warehouse, self._store
        key = {name: store.columns[name] for name in store.key}
        keys = warehouse.upload(render("intake/select_keys", "duckdb", key=key), key)
        columns = store.columns | {"_batch": "bigint"}
        candidates = warehouse.sql(
            "intake/select_in_bounds",
            rows=warehouse.rows(store, self._scope()),
            columns=columns,
            bounds=bounds,
        )
        if whole := next((name for name in key if key[name] in ("bigint", "int")), None):
            # Both engines match one whole number many times as fast as they do whole rows.
            suspects = matching(warehouse, store, candidates, keys, [whole])
            if not warehouse.fetch("intake/select_any", rows=suspects):
                return None
        found = warehouse.download(matching(warehouse, store, candidates, keys, store.key), columns)
        [(count,)] = warehouse.local.sql(render("count_rows", "duckdb", rows=found)).fetchall()
        return found if count else None

    def _scope(self) -> Scope:
        """With the time in the key, a repeat can only be on a day that an incoming row is on."""
        if self._store.time not in self._store.key:
            return EVERYTHING
        days = render("intake/select_days", "duckdb", time=self._store.time)
        return Scope.spanning(self._warehouse.local.sql(days).fetchall())
