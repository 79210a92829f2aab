"""Compares every table with a recompute, and every published copy with its table."""

import os
from dataclasses import dataclass

from retally.clients.connections import Lookup
from retally.errors import naming
from retally.pipeline.plan import AnyTable, InputTable, Pipeline, RollupTable, Store
from retally.publish.shipping import Shipper
from retally.tables.kinds import rollup_of
from retally.tables.state import State
from retally.tables.step import ledger_of
from retally.warehouse.base import Row, Warehouse
from retally.warehouse.connect import open_warehouse
from retally.warehouse.local import duckdb_errors
from retally.warehouse.scope import EVERYTHING

SHOWN_ROWS = 20


@dataclass(frozen=True)
class Finding:
    table: str
    problem: str
    columns: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    """The first of the rows at fault."""


def verify(pipeline: Pipeline, connections: Lookup) -> list[Finding]:
    findings = []
    with open_warehouse(pipeline, connections, write=False) as warehouse:
        for table in pipeline.tables.values():
            with warehouse.scratch(), naming(table.name):
                findings += _verify(warehouse, table, connections)
    for copy in (copy for table in pipeline.tables.values() for copy in table.copies):
        with duckdb_errors(), naming(copy.name):
            found = Shipper(pipeline, copy, connections).differences(SHOWN_ROWS)
        if found.count:
            problem = f"differs from its table in {found.count:,} rows"
            at = found.columns.index("_sign")
            columns = (*found.columns[:at], "", *found.columns[at + 1 :])
            rows = tuple(
                (*row[:at], "in the copy" if row[at] < 0 else "missing", *row[at + 1 :])
                for row in found.first
            )
            findings.append(Finding(copy.name, problem, columns, rows))
    return findings


def _verify(warehouse: Warehouse, table: AnyTable, connections: Lookup) -> list[Finding]:
    if isinstance(table, RollupTable):
        rollup = rollup_of(warehouse, table, connections)
        if rollup.waiting_for():
            return []
        # Rows from Phoenix are staged, as for a commit that is never made.
        batch = ledger_of(warehouse, table.store).head.batch + 1
        with warehouse.attempt(table.store, batch, os.urandom(8).hex()):
            return _differing(warehouse, table, rollup.differences())
    if not (isinstance(table, InputTable) and table.stores):
        return []
    findings = _verify_loaded(warehouse, table.stores[0])
    if table.kind == "changes":
        findings += _differing(warehouse, table, State(warehouse, table).differences())
    return findings


def _verify_loaded(warehouse: Warehouse, store: Store) -> list[Finding]:
    """Its files may be gone, so a loaded table is checked against its ledger and its key."""
    head, findings = ledger_of(warehouse, store).head, []
    rows = warehouse.rows(store, EVERYTHING.since(head.horizon))
    if (count := warehouse.count(rows)) != head.rows:
        findings.append(Finding(store.name, f"has {count:,} rows, but {head.rows:,} were loaded"))
    repeated = warehouse.fetch(
        "query/count_repeated_keys", rows=rows, key=store.key, limit=SHOWN_ROWS
    )
    if repeated:
        findings.append(Finding(store.name, "repeats keys", (*store.key, "rows"), tuple(repeated)))
    return findings


def _differing(warehouse: Warehouse, table: AnyTable, delta: str) -> list[Finding]:
    relation, rows = table.relations[0], warehouse.materialise(delta)
    if not (count := warehouse.count(rows)):
        return []
    first = warehouse.fetch(
        "query/select_first",
        rows=rows,
        columns=["_sign", *relation.columns],
        by=[*relation.key, "_sign"],
        limit=SHOWN_ROWS,
    )
    sides = tuple(("stored" if sign < 0 else "recomputed", *row) for sign, *row in first)
    problem = f"differs from a recompute in {count:,} rows"
    return [Finding(table.name, problem, ("", *relation.columns), sides)]
