"""The plain views through which users see each table."""

from collections.abc import Callable
from functools import partial

import msgspec
from xxhash import xxh3_64_hexdigest

from retally.pipeline.plan import AnyTable, InPlace, InputTable, Relation, Store, ViewTable
from retally.tables.feed import is_debezium, resolved, select_columns, text_columns
from retally.tables.in_place import select_events
from retally.warehouse.base import Warehouse
from retally.warehouse.scope import EVERYTHING

REVISION = 2
"""Raised when the views' SQL changes, so that each is made again."""


def views_of(warehouse: Warehouse, table: AnyTable) -> dict[str, Callable[[], str]]:
    """Each view's name, and a way to get its SELECT, which most runs do not need."""
    if isinstance(table, ViewTable):
        return {table.name: lambda: table.sql}
    views: dict[str, Callable[[], str]] = {
        relation.name: partial(_relation, warehouse, relation)
        for relation in table.relations
        if not relation.is_remote
    }
    if isinstance(table, InputTable) and table.stores:
        first = table.stores[0]
        views[f"{table.name}_rejects"] = partial(warehouse.sql, "select_rejects", store=first)
        if table.kind == "changes":
            views[first.name] = partial(_of_log, warehouse, table, "changes/select_log")
            views[f"{table.name}_history"] = partial(
                _of_log, warehouse, table, "changes/select_history"
            )
    return views


def stamp_of(table: AnyTable) -> str:
    """Changes whenever one of the table's views would."""
    shape = table if isinstance(table, ViewTable) else table.relations
    return xxh3_64_hexdigest(msgspec.json.encode([REVISION, shape]))


def _relation(warehouse: Warehouse, relation: Relation) -> str:
    origin: Store | InPlace = relation.origin
    if isinstance(origin, InPlace):
        return select_events(warehouse, origin, EVERYTHING)
    return select_columns(warehouse, relation, warehouse.rows(origin), relation.columns)


def _of_log(warehouse: Warehouse, table: InputTable, template: str) -> str:
    log = table.stores[0]
    stored = warehouse.rows(log)
    return warehouse.sql(
        template,
        log=resolved(warehouse, log, stored) if text_columns(log) else stored,
        stored=stored,
        key=table.shape.key,
        columns=table.relations[0].columns,
        truncates=is_debezium(log),
    )
