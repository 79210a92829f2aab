"""The current state of a changes table, which is a function of its log."""

from msgspec.structs import replace

from retally.pipeline.plan import InputTable
from retally.tables.diff import diff, exchange, matching
from retally.tables.feed import changes_since, resolved
from retally.tables.step import Change, ledger_of, step
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Head, Ledger


class State:
    """One row a key: its winning operation. A delete stays, hidden, to beat older ones for ever."""

    def __init__(self, warehouse: Warehouse, table: InputTable) -> None:
        self._warehouse = warehouse
        self._log, self._store = table.stores

    def refresh(self, *, replay: bool = False) -> Change | None:
        return step(self._warehouse, self._store, lambda ledger: self._decide(ledger, replay))

    def differences(self) -> str:
        """The delta that a replay of the whole log would apply."""
        return self._replayed(ledger_of(self._warehouse, self._log).head)

    def advance(self, log: Head, operations: str) -> str:
        """The delta of operations that are whole rows, and so need only beat the stored ones.

        It is cheap to read, being over materialised rows.
        """
        warehouse, store = self._warehouse, self._store
        # Unless something follows the state, a row that leaves need only be found and counted.
        carried = [*(store.columns if store.is_followed else ["_deleted"]), "_batch"]
        stored = warehouse.rows(store)
        if warehouse.shuffles_outer_joins:
            stored = self._of_keys(stored, operations)
        winners = warehouse.materialise(
            warehouse.sql(
                "changes/pick_winners",
                state=store,
                newest=self._newest(operations, log),
                stored=stored,
                carried=carried,
            )
        )
        beaten = warehouse.sql(
            "changes/select_beaten", state=store, winners=winners, carried=carried
        )
        return exchange(warehouse, store, beaten, winners)

    def _decide(self, ledger: Ledger, replay: bool) -> Change:
        warehouse, head = self._warehouse, ledger.head
        log_ledger = ledger_of(warehouse, self._log)
        log, cursor = log_ledger.head, head.cursors.get(self._log.name)
        followed = replace(
            head,
            cursors={self._log.name: log.cursor},
            clock=log.clock,
            backlog=log.provisional,
            log=log.log,
            filled=True,
        )
        if (cursor == log.cursor and not replay) or not log.changed:
            return Change(followed)
        changes = changes_since(warehouse, self._log, log_ledger, cursor)
        if cursor is None and not (head.changed or log.log.placeholders):
            delta = warehouse.delta(
                self._store, self.advance(log, warehouse.rows(self._log)), cheap=True
            )
        elif replay or not changes or head.log.truncated_at != log.log.truncated_at:
            delta = warehouse.delta(self._store, self._replayed(log))
        elif log.log.placeholders:
            delta = warehouse.delta(self._store, self._replayed(log, changes.sql))
        else:
            delta = warehouse.delta(self._store, self.advance(log, changes.sql), cheap=True)
        return Change(followed, delta, read=((self._log, log),))

    def _replayed(self, log: Head, touched: str | None = None) -> str:
        warehouse, store = self._warehouse, self._store
        operations, stored = warehouse.rows(self._log), warehouse.rows(store)
        if touched:
            operations, stored = self._of_keys(operations, touched), self._of_keys(stored, touched)
        if log.log.placeholders:
            operations = resolved(warehouse, self._log, operations)
        return diff(warehouse, store, stored, self._newest(operations, log))

    def _newest(self, operations: str, log: Head) -> str:
        return self._warehouse.sql(
            "changes/select_newest",
            state=self._store,
            log=operations,
            truncated_at=log.log.truncated_at,
        )

    def _of_keys(self, rows: str, operations: str) -> str:
        return matching(self._warehouse, self._store, rows, operations, self._store.key)
