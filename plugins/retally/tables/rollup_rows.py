"""The SELECTs that give a rollup's rows, and its deltas."""

from collections.abc import Callable, Sequence
from datetime import datetime

from retally.pipeline.plan import RollupTable
from retally.pipeline.types import FLOATS, quote
from retally.tables.diff import REWRITE_TOLERANCE, diff, exchange, matching
from retally.tables.feed import Changes
from retally.warehouse.base import Warehouse
from retally.warehouse.scope import EVERYTHING, Scope


class RollupRows:
    """`input_rows` reads the input. Before `frozen`, it no longer has all its rows."""

    def __init__(
        self,
        warehouse: Warehouse,
        rollup: RollupTable,
        input_rows: Callable[[Scope], str],
        joined: Sequence[str],
        frozen: datetime | None = None,
    ) -> None:
        self._warehouse = warehouse
        self._rollup = rollup
        self._store = rollup.store
        self._input_rows = input_rows
        self._joined = joined
        self._frozen = frozen

    def apply(self, changes: Changes) -> str:
        """The delta that takes in some changes to the input."""
        scope = self._buckets(changes.scope)
        changed = self._projected(changes.sql, signed=True)
        if self._can_fold(changes.removals):
            return self._fold(changed, scope, removals=changes.removals)
        groups = self._warehouse.materialise(self._sql("select_groups", rows=changed))
        return self.recompute(scope, groups)

    def recompute(
        self, scope: Scope, groups: str | None = None, tolerance: float = REWRITE_TOLERANCE
    ) -> str:
        """The delta that makes the buckets in `scope`, or just some groups of them, right."""
        scope = self._buckets(scope)
        rows = self._projected(self._input_rows(scope.since(self._frozen)))
        parts = self._sql("aggregate_parts", rows=self._among(rows, groups), signed=False)
        if self._frozen and not self._rollup.buckets:
            parts = self._combined(parts, self._among(self._base(), groups))
        stored = self.stored(scope, groups)
        return diff(self._warehouse, self._store, stored, self._finished(parts), tolerance)

    def freeze(self, scope: Scope) -> str:
        """The delta that adds the input's rows in `scope` to an all-time rollup's frozen base."""
        rows = self._projected(self._input_rows(scope))
        parts = self._warehouse.materialise(self._sql("aggregate_parts", rows=rows, signed=False))
        base = self._among(self._base(), parts)
        grown = self._finished(self._combined(base, parts), base=True)
        return diff(self._warehouse, self._store, base, grown)

    def _can_fold(self, removals: bool) -> bool:
        """A removal may take away the least value, and leaves a rounding error in a float."""
        return all(
            part.combine
            and not (removals and (part.function in ("min", "max") or part.type in FLOATS))
            for part in self._rollup.parts
        )

    def _fold(self, changed: str, scope: Scope, *, removals: bool) -> str:
        warehouse = self._warehouse
        if self._frozen and self._rollup.buckets:
            changed = self._sql("select_thawed", rows=changed, scope=scope)
        parts = warehouse.materialise(self._sql("aggregate_parts", rows=changed, signed=removals))
        stored = warehouse.materialise(self.stored(scope, parts))
        folded = self._finished(self._combined(stored, parts))
        # Rows that only come raise their groups' counts, so every pair then differs.
        return (diff if removals else exchange)(warehouse, self._store, stored, folded)

    def _buckets(self, scope: Scope) -> Scope:
        """The buckets that hold the input's rows in `scope`, less the frozen ones."""
        rollup = self._rollup
        if not rollup.buckets or rollup.store.time != rollup.input.time:
            return EVERYTHING
        return scope.widen(rollup.buckets).since(self._frozen)

    def stored(self, scope: Scope, groups: str | None = None) -> str:
        """The groups' present totals. Those of a closed bucket include its adjustments."""
        warehouse, store = self._warehouse, self._store
        if "_booked_at" not in store.columns:
            return self._among(warehouse.rows(store, scope, store.visible), groups)
        booked = self._among(warehouse.rows(store, scope), groups)
        return self._finished(self._combined(booked, stored=True), stored=True)

    def _base(self) -> str:
        return self._warehouse.rows(self._store, where=quote("_base", self._warehouse.dialect))

    def _among(self, rows: str, groups: str | None) -> str:
        if groups is None:
            return rows
        return matching(self._warehouse, self._store, rows, groups, list(self._rollup.groups))

    def _projected(self, rows: str, *, signed: bool = False) -> str:
        return self._sql("project_input", rows=rows, joined=self._joined, signed=signed)

    def _combined(self, *sources: str, stored: bool = False) -> str:
        return self._sql("combine_parts", sources=sources, stored=stored)

    def _finished(self, parts: str, *, base: bool = False, stored: bool = False) -> str:
        return self._sql("finish_rows", parts=parts, base=base, stored=stored)

    def _sql(self, template: str, /, **parameters: object) -> str:
        return self._warehouse.sql(f"rollup/{template}", rollup=self._rollup, **parameters)
