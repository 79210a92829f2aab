"""Reads a table on behalf of one that follows it: all its rows, or what changed since a cursor."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from retally.pipeline.plan import Relation, Store
from retally.pipeline.shape import PLACEHOLDER
from retally.tables.step import ledger_of
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Cursor, Head, Ledger
from retally.warehouse.scope import EVERYTHING, Scope


@dataclass(frozen=True)
class Changes:
    sql: str
    """The rows that came since the cursor, with `_sign` 1, and those that left, with -1."""
    scope: Scope
    removals: bool


def changes_since(
    warehouse: Warehouse, store: Store, ledger: Ledger, cursor: Cursor | None, *, net: bool = True
) -> Changes | None:
    """The change to a store's rows, or None if the cursor cannot be continued.

    Unless it is `net`, the rows that both came and left since the cursor are among those that left.
    """
    head = ledger.head
    if cursor is None or cursor.id != head.id or cursor.batch < head.oldest:
        return None
    batches = [batch for batch in ledger.batches if batch.number > cursor.batch]
    scope = Scope.union(batch.touched for batch in batches)
    removals = any(batch.left for batch in batches)
    came = warehouse.rows(store, scope)
    sql = warehouse.sql(
        "select_changes", store=store, cursor=cursor.batch, came=came, removals=removals, net=net
    )
    return Changes(sql, scope, removals)


def select_columns(
    warehouse: Warehouse, relation: Relation, rows: str, columns: Iterable[str], *extra: str
) -> str:
    """Stored rows as a relation shows them: some of its columns, and any `extra` stored ones."""
    return warehouse.sql(
        "select_relation", relation=relation, rows=rows, columns=list(columns), extra=extra
    )


def resolved(warehouse: Warehouse, log: Store, operations: str) -> str:
    """Operations with their placeholders filled in. They must include all those of their keys."""
    return warehouse.sql(
        "changes/resolve_placeholders",
        store=log,
        log=operations,
        key=log.definition["key"],
        texts=text_columns(log),
        placeholder=PLACEHOLDER,
    )


def text_columns(log: Store) -> list[str]:
    """The columns of a log that can hold a placeholder."""
    own = [name for name in log.columns if not name.startswith("_") and name not in log.key]
    read = [name for name in own if name not in log.recomputed]
    return [name for name in read if log.columns[name] == "string" and is_debezium(log)]


def is_debezium(log: Store) -> bool:
    """No other format has placeholders or truncates."""
    return bool(log.definition.get("log") == "debezium")


class Feed:
    """Some columns of a stored relation, as of the head that was read on making this."""

    def __init__(self, warehouse: Warehouse, relation: Relation, columns: Sequence[str]) -> None:
        assert isinstance(relation.origin, Store)
        self.store = relation.origin
        self._ledger = ledger_of(warehouse, self.store)
        self.head = self._ledger.head
        self._warehouse = warehouse
        self._relation = relation
        self._columns = columns
        # A late operation changes the rank and the placeholders of others, which no delta tells.
        is_log = "_op" in self.store.columns
        self._needs_view = is_log and ("op_rank" in columns or self.head.log.placeholders)

    def rows(self, scope: Scope = EVERYTHING) -> str:
        if self._needs_view:
            return self._warehouse.sql(
                "select_view", relation=self._relation, columns=self._columns, scope=scope
            )
        return select_columns(
            self._warehouse, self._relation, self._warehouse.rows(self.store, scope), self._columns
        )

    def changes(self, cursor: Cursor | None) -> Changes | None:
        changes = changes_since(self._warehouse, self.store, self._ledger, cursor)
        if changes is None or self._needs_view:
            return None
        rows = select_columns(self._warehouse, self._relation, changes.sql, self._columns, "_sign")
        return Changes(rows, changes.scope, changes.removals)


def has_moved(follower: Head, feeds: Sequence[Feed]) -> bool:
    """Whether any of these has changed since a follower last read it."""
    return any(follower.cursors.get(feed.store.name) != feed.head.cursor for feed in feeds)
