"""Keeps a Phoenix table equal to one of the pipeline's, row by row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from duckdb import DuckDBPyConnection

from retally.clients.connections import Connection
from retally.clients.phoenix import BATCH_ROWS, PhoenixClient, Row
from retally.clients.phoenix_transport import TableMissing
from retally.errors import DataError
from retally.pipeline import spec
from retally.pipeline.plan import Copy, Pipeline
from retally.polled.phoenix_table import (
    PhoenixTable,
    TypedColumn,
    converted,
    converter,
    instant,
    keep,
    statement,
)
from retally.publish.phoenix_layout import Layout, design, mark_of, refuse_foreign
from retally.publish.publisher import Publisher, Shipment
from retally.warehouse.ledger import Cursor
from retally.warehouse.scope import EVERYTHING, Scope

_MILLISECOND = timedelta(milliseconds=1)


class PhoenixPublisher(Publisher):
    overwrites_blindly = True

    def __init__(self, client: PhoenixClient, pipeline: Pipeline, copy: Copy) -> None:
        assert isinstance(copy.target, spec.PhoenixTarget)
        self._client = client
        self._copy = copy
        self._target = copy.target
        self._mark = mark_of(pipeline.database, copy)
        self._design = design(copy, self._target, self._mark)

    def prepare(self, recorded: Cursor | None) -> Cursor | None:
        """A table without rows may have been made again, or emptied, since it was last sent to."""
        client, wanted = self._client, self._design
        try:
            table = self._describe()
        except TableMissing:
            settings = {"salt": wanted.salt, "row_timestamp": wanted.row_timestamp}
            columns = wanted.columns.values()
            client.execute(
                statement("create_table", table=wanted, columns=columns, key=wanted.key, **settings)
            )
            table = self._describe()
        added = [
            column
            for name, column in wanted.columns.items()
            if self._mark in table.columns and name not in (*table.columns, *wanted.key)
        ]
        for column in added:
            client.execute(statement("add_column", table=table, column=column))
        self._layout = self._lay_out(self._describe() if added else table)
        return recorded if client.fetch(statement("select_any", table=table)) else None

    def send(self, shipment: Shipment) -> None:
        db, layout = shipment.db, self._layout
        self._refuse_unfit(shipment)
        rows = self._laid_out(layout, shipment.rows)
        if shipment.since:
            leaving = statement("select_removable", layout=layout, rows=shipment.rows)
            held = self._laid_out(layout, leaving)
        else:
            key = [layout.table.columns[name] for name in layout.table.key]
            held = self._read(db, layout, [*key, layout.mark], only_marked=True)
        self._upsert(db, statement("select_coming", columns=layout.types, rows=rows))
        self._delete(db, statement("select_leaving", key=layout.table.key, held=held, rows=rows))
        if layout.table.row_timestamp:
            self._confirm_visible(db, rows)

    def compare(self, shipment: Shipment) -> str:
        layout = self._lay_out(self._describe())
        return self._differences(shipment.db, layout, self._laid_out(layout, shipment.rows))

    def _describe(self) -> PhoenixTable:
        table = PhoenixTable.describe(self._client, self._design.name)
        refuse_foreign(table, self._target, self._mark)
        return table

    def _lay_out(self, table: PhoenixTable) -> Layout:
        return Layout.of(table, self._copy, self._target, self._mark)

    def _laid_out(self, layout: Layout, rows: str) -> str:
        return statement("lay_out_rows", layout=layout, relation=layout.relation, rows=rows)

    def _refuse_unfit(self, shipment: Shipment) -> None:
        layout = self._layout
        unfit = shipment.db.sql(statement("find_unfit", layout=layout, rows=shipment.rows))
        for source, value, reason in unfit.fetchall():
            column = layout.sources[source]
            raise DataError(
                f"{layout.table.name}.{column.name}, a {column.declaration} in Phoenix, cannot "
                f"hold {'NULL' if value is None else repr(value)}: {reason}"
            )

    def _upsert(self, db: DuckDBPyConnection, rows: str) -> None:
        layout = self._layout
        columns = layout.columns[: None if layout.table.takes_dynamic_columns else -1]
        sql = statement("upsert_row", table=layout.table, columns=columns, dynamic=layout.dynamic)
        numbers = [column.number if column.is_time else None for column in columns]
        self._client.execute_many(sql, converted(chain.from_iterable(_pages(db, rows)), numbers))

    def _delete(self, db: DuckDBPyConnection, keys: str) -> None:
        table = self._layout.table
        columns = [table.columns[name] for name in table.key]
        for page in _pages(db, keys):
            alike = defaultdict(list)
            for key in page:
                tests, parameters = zip(*map(_test, columns, key, strict=True), strict=True)
                alike[tests].append(list(chain.from_iterable(parameters)))
            for tests, rows in alike.items():
                sql = statement(
                    "delete_row", table=table, tests=[*zip(columns, tests, strict=True)]
                )
                self._client.execute_many(sql, rows)

    def _confirm_visible(self, db: DuckDBPyConnection, rows: str) -> None:
        """Only a changed pipeline, or someone else, can have deleted a row that now comes back."""
        layout = self._layout
        spans = db.sql(statement("select_spans", rows=rows, time=layout.table.row_timestamp))
        differences = self._differences(db, layout, rows, Scope.spanning(spans.fetchall()))
        if hidden := len(db.sql(differences).filter("_sign > 0")):
            raise DataError(
                f"{hidden:,} rows that were written to {layout.table.name} do not show. Under "
                "ROW_TIMESTAMP, Phoenix hides a row that was once deleted until a major "
                "compaction: run one, or drop the table for the next run to make it again"
            )

    def _differences(
        self, db: DuckDBPyConnection, layout: Layout, wanted: str, scope: Scope = EVERYTHING
    ) -> str:
        return statement(
            "select_differences",
            wanted=wanted,
            stored=self._read(db, layout, layout.columns, scope),
            columns=[column.name for column in layout.columns[:-1]],
            key=layout.table.key,
            mark=layout.mark.name,
            shared=self._target.adopt,
        )

    def _read(
        self,
        db: DuckDBPyConnection,
        layout: Layout,
        columns: Sequence[TypedColumn],
        scope: Scope = EVERYTHING,
        *,
        only_marked: bool = False,
    ) -> str:
        """A local SELECT of the copy's rows. The last of `columns` is the mark."""
        table, types = layout.table, {c.name: layout.types[c.name] for c in columns}
        time = table.columns.get(table.row_timestamp or "")
        sql = statement(
            "select_rows",
            table=table,
            columns=columns,
            time=time,
            scope=scope,
            dynamic=layout.dynamic,
        )
        with self._client.query(sql) as result:
            rows = (row for row in result.rows if row[-1] or not only_marked)
            converters = [converter(f"{table.name}.{n}", type_) for n, type_ in types.items()]
            return keep(db, "in_phoenix", types, converted(rows, converters))


@contextmanager
def open_publisher(pipeline: Pipeline, copy: Copy, connection: Connection) -> Iterator[Publisher]:
    with PhoenixClient(connection) as client:
        yield PhoenixPublisher(client, pipeline, copy)


def _pages(db: DuckDBPyConnection, sql: str) -> Iterator[list[Row]]:
    result = db.execute(sql)
    return iter(lambda: result.fetchmany(BATCH_ROWS), [])


def _test(column: TypedColumn, value: Any) -> tuple[str, list[object]]:
    """How a DELETE finds a value of the key. The server's zone would shift a bound time."""
    if value is None:
        return "null", []
    if not column.is_time:
        return "equal", [value]
    number = column.number(value)
    start = instant(number.to_integral_value("ROUND_FLOOR"))
    if number == column.number(start):
        return "equal", [_text(start)]
    return "between", [_text(start), _text(start + _MILLISECOND), number]


def _text(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds") + "Z"
