"""Writes a shipment to a SQL table. DuckDB spells the rows, and Python only joins them."""

from collections.abc import Iterator
from itertools import chain

from retally.errors import DataError
from retally.pipeline.plan import Columns, Relation
from retally.polled.sql_table import SqlTable
from retally.publish.publisher import Shipment
from retally.publish.sql_layout import KEY
from retally.warehouse.local import spool
from retally.warehouse.templates import render

STATEMENT_CHARACTERS = 500_000
"""Well under any server's `max_allowed_packet`."""


def shown_columns(relation: Relation) -> Columns:
    """The place that identifies an event without a key goes only into its `_key`."""
    return {name: type_ for name, type_ in relation.columns.items() if not name.startswith("_")}


class Rows:
    def __init__(self, relation: Relation, shipment: Shipment) -> None:
        self._shipment = shipment
        self._columns = shown_columns(relation)
        self._key = {name: relation.columns[name] for name in relation.key}
        keyed = self._sql("add_keys", rows=shipment.rows, key=self._key)
        shipment.db.execute(render("create_work", "duckdb", table="keyed", select=keyed))
        self._keyed = "FROM keyed"

    def write(self, table: SqlTable, *, is_adopted: bool) -> None:
        if table.database.flavour == "postgres":
            self._refuse_nul()
        held = None if self._shipment.since else self._read(table, {}, only_own=True)
        for keys in self._lists("spell_leaving", held=held):
            table.run("delete_rows", keys=keys)
        if is_adopted:
            self._merge(table)
        else:
            self._upsert(table)

    def differences(self, table: SqlTable | None, *, is_adopted: bool) -> str:
        held = table and self._read(table, self._columns, only_own=is_adopted)
        return self._sql("select_differences", rows=self._keyed, held=held)

    def _upsert(self, table: SqlTable) -> None:
        for values in self._lists("spell_coming"):
            table.run("upsert_rows", columns=self._columns, values=values)

    def _merge(self, table: SqlTable) -> None:
        """An upsert could land on another's row, through a unique index that ignores case."""
        columns = self._columns
        key = self._key if self._key.keys() <= columns.keys() else {}
        incoming = SqlTable(table.database, "retally_incoming")
        incoming.run("create_incoming", columns=columns, key=key)
        self._upsert(incoming)
        between = {"incoming": incoming.name, "columns": columns}
        if key:
            table.run("claim_rows", key=key, **between)
        table.run("update_rows", **between)
        table.run("insert_rows", **between)
        [counts] = table.run("count_altered", **between)
        if altered := [name for name, count in zip(columns, counts, strict=True) if count]:
            types = ", ".join(f"{name} ({columns[name]})" for name in altered)
            raise DataError(f"{table.name} would round or cut values: widen its {types}")

    def _refuse_nul(self) -> None:
        for name in (name for name, type_ in self._columns.items() if type_ == "string"):
            query = self._sql("find_nul", rows=self._keyed, column=name)
            if self._shipment.db.sql(query).fetchall():
                raise DataError(
                    f"column {name} has a NUL character, which PostgreSQL cannot store in text"
                )

    def _read(self, table: SqlTable, columns: Columns, *, only_own: bool) -> str:
        """The copy's keys and `columns`, as a local SELECT."""
        columns = columns | {KEY: "string"}
        rows = chain.from_iterable(table.pages("select_copy", columns=columns, only_own=only_own))
        return spool(self._shipment.folder / "copy.json", columns, rows)

    def _lists(self, template: str, /, **parameters: object) -> Iterator[str]:
        """A query's texts, as comma lists that each fit in a statement."""
        result = self._shipment.db.execute(self._sql(template, rows=self._keyed, **parameters))
        items: list[str] = []
        size = 0
        while page := result.fetchmany(1000):
            for (item,) in page:
                if items and size + len(item) > STATEMENT_CHARACTERS:
                    yield ",".join(items)
                    items, size = [], 0
                items.append(item)
                size += len(item)
        if items:
            yield ",".join(items)

    def _sql(self, template: str, /, **parameters: object) -> str:
        return render(f"databases/local/{template}", "duckdb", columns=self._columns, **parameters)
