"""Makes a table's storage and views, and brings them into line with a changed pipeline file."""

from enum import Enum, auto
from functools import partial

from msgspec.structs import replace

from retally.errors import DataError, PipelineError
from retally.pipeline.buckets import Interval
from retally.pipeline.plan import AnyTable, InPlace, InputTable, RollupTable, Store
from retally.pipeline.types import quote, widens
from retally.tables.in_place import check_source
from retally.tables.step import Change, step
from retally.tables.views import stamp_of, views_of
from retally.warehouse.base import FOREIGN, Warehouse
from retally.warehouse.ledger import FORMAT, Definition, Epoch, Head, Ledger, Poll
from retally.warehouse.scope import Scope

_AFRESH = "Put it back, or give the table a new name to start afresh"


class _Action(Enum):
    NONE = auto()
    CREATE = auto()
    ALTER = auto()
    RECREATE = auto()


class Schema:
    """Making one finds what the table needs, and refuses a change that would lose data."""

    def __init__(self, warehouse: Warehouse, table: AnyTable) -> None:
        self._warehouse = warehouse
        self._table = table
        self._views = views_of(warehouse, table)
        self._stamps = {name: warehouse.stamp(name) for name in self._views}
        for name, stamp in self._stamps.items():
            _refuse_foreign(name, stamp)
        self._actions = [(store, self._action(store)) for store in table.stores]
        for relation in table.relations:
            if isinstance(relation.origin, InPlace) and not relation.is_remote:
                check_source(warehouse, relation.origin)

    def prepare(self) -> None:
        """Views that showed rows come back only with `show`, so nobody sees a table half built."""
        warehouse = self._warehouse
        for store, action in self._actions:
            if action is _Action.RECREATE:
                for name in self._views:
                    warehouse.drop_view(name)
                    self._stamps[name] = None
                warehouse.drop_store(store)
            if action in (_Action.CREATE, _Action.RECREATE):
                warehouse.create_store(store, Head(format=FORMAT, definition=Definition.of(store)))
            if action is _Action.ALTER:
                warehouse.alter_store(store)
                step(warehouse, store, partial(_redefined, store), redefining=True)
        for relation in self._table.relations:
            if relation.is_remote and warehouse.stamp(relation.name) not in (None, FOREIGN):
                warehouse.drop_view(relation.name)  # It shows the rows of an earlier source.
        is_rebuilt = any(action in (_Action.ALTER, _Action.RECREATE) for _, action in self._actions)
        if not (is_rebuilt and isinstance(self._table, RollupTable)):
            self.show()

    def show(self) -> None:
        stamp = stamp_of(self._table)
        for name, select in self._views.items():
            if self._stamps[name] != stamp:
                self._warehouse.create_view(name, select(), stamp)
                self._stamps[name] = stamp

    def _action(self, store: Store) -> _Action:
        ledger = self._warehouse.ledger(store)
        if ledger is None:
            _refuse_foreign(store.table, self._warehouse.stamp(store.table))
            return _Action.CREATE
        head, new = ledger.head, Definition.of(store)
        self._check_log_table(head)
        if head.definition == new:
            return _Action.NONE
        if head.definition.settings["kind"] == "rollup":
            return self._rollup_action(store, head, new)
        if not (loss := self._loss(head, new)):
            return _Action.ALTER
        if head.changed:
            raise PipelineError(f"{loss}, and the table has rows. {_AFRESH}")
        return _Action.RECREATE

    def _rollup_action(self, store: Store, head: Head, new: Definition) -> _Action:
        old = head.definition
        fits = (
            old.columns.keys() == new.columns.keys()
            and all(widens(old.columns[name], type_) for name, type_ in new.columns.items())
            and self._same_layout(old, new)
        )
        if fits and old.settings == new.settings:
            return _Action.ALTER
        if self._has_final_rows(store, head):
            raise PipelineError(
                "its definition changed, but it has closed or frozen buckets, which a rebuild "
                "would lose. Put it back, and add the new rollup under another name"
            )
        # With the same columns and buckets, one commit can turn the old rows into the new.
        same_groups = all(
            old.settings.get(k) == new.settings.get(k) for k in ("every", "by", "time")
        )
        return _Action.ALTER if fits and same_groups and not head.closed else _Action.RECREATE

    def _has_final_rows(self, store: Store, head: Head) -> bool:
        """Whether a rollup has rows that must not change, or that its input cannot give again."""
        warehouse, old = self._warehouse, head.definition
        origin = self._table.input.origin if isinstance(self._table, RollupTable) else None
        source = warehouse.ledger(origin) if isinstance(origin, Store) else None
        marks = [head.closed, head.frozen, source.head.dropped if source else None]
        if not (final := max(filter(None, marks), default=None)):
            return False
        if "every" in old.settings:
            as_stored = replace(store, time=next(iter(old.columns)))
            return warehouse.count(warehouse.rows(as_stored, Scope((Interval(end=final),)))) > 0
        base = warehouse.rows(store, where=quote("_base", warehouse.dialect))
        return "_base" in old.columns and warehouse.count(base) > 0

    def _loss(self, head: Head, new: Definition) -> str | None:
        """What a change to an input table would lose or falsify, if anything."""
        old = head.definition
        for setting in ("kind", "key", "time", "log"):
            if (before := old.settings.get(setting)) != (after := new.settings.get(setting)):
                return f"its {setting} changed from {before} to {after}"
        for name, type_ in head.physical_columns.items():
            if not widens(type_, new.columns.get(name, type_)):
                return f"the column {name} is a {type_}, which does not fit {new.columns[name]}"
        for name in old.columns.keys() & new.columns.keys():
            if old.settings["computed"].get(name) != new.settings["computed"].get(name):
                return f"the `expr` of {name} changed, which needs a new column"
        return None if self._same_layout(old, new) else "its `hive` layout changed"

    def _same_layout(self, old: Definition, new: Definition) -> bool:
        return self._warehouse.dialect != "hive" or old.hive == new.hive

    def _check_log_table(self, head: Head) -> None:
        picked = self._table.shape.log_table if isinstance(self._table, InputTable) else None
        if picked and head.changed and head.log.table and not _same_table(picked, head.log.table):
            raise PipelineError(f"log_table: it has the rows of {head.log.table}. {_AFRESH}")


def _same_table(one: str, other: str) -> bool:
    """Either name may be qualified."""
    return one.lower().rpartition(".")[2] == other.lower().rpartition(".")[2]


def _redefined(store: Store, ledger: Ledger) -> Change:
    """Without cursors, a table that follows others is recomputed; a lookup's file is read again."""
    head, new = ledger.head, Definition.of(store)
    epochs = head.epochs
    if head.definition.columns != new.columns and store.kind != "rollup":
        epochs += (Epoch(last_batch=head.batch, columns=head.definition.columns),)
    return Change(
        replace(head, definition=new, epochs=epochs, cursors={}, poll=Poll(), lookup_pattern=None)
    )


def _refuse_foreign(name: str, stamp: str | None) -> None:
    if stamp == FOREIGN:
        raise DataError(
            f"{name} is in the way, and Retally did not make it. Rename it, or use another table "
            "name or `database`"
        )
