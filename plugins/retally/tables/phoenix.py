"""Events that stay in Phoenix, which aggregates them as far as it can do so exactly."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property

from msgspec.structs import replace

from retally.clients.connections import Connection
from retally.clients.phoenix import PhoenixClient, Row
from retally.pipeline.compile_phoenix import TableName
from retally.pipeline.plan import InPlace, RollupTable
from retally.pipeline.shape import Field
from retally.pipeline.types import FLOATS, MAX_PRECISION, exact_digits, quote
from retally.polled.phoenix_table import (
    PhoenixTable,
    TypedColumn,
    converted,
    converter,
    instant,
    keep,
    statement,
)
from retally.tables.in_place import Events, Times, require_fit
from retally.tables.polling import history
from retally.warehouse.base import Warehouse
from retally.warehouse.scope import EVERYTHING, Scope

# Phoenix rounds a sum to 38 digits. This leaves room for ten billion rows in a group.
_SUMMED_DIGITS = MAX_PRECISION - 10


class _Garbled(Exception):
    """Phoenix met text that it cannot group by."""


class PhoenixEvents(Events):
    """Each row that a rollup is given stands for a group of events, and has their aggregates.

    The rollup combines those, and works out its other parts from the columns of the groups.
    """

    def __init__(
        self, warehouse: Warehouse, rollup: RollupTable, origin: InPlace, connection: Connection
    ) -> None:
        assert rollup.pushdown
        self._plan = plan = rollup.pushdown
        self._connection = connection
        self._fields = {field.name: field for field in origin.shape.fields}
        self._time = self._fields[str(origin.shape.time)]
        self._grain = [self._fields[name] for name in plan.columns if not self._fields[name].expr]
        self._partials = {f"_of_{p.name}": p for p in rollup.parts if p.name in plan.pushed}
        combined = {
            part.name: replace(
                part, operand=quote(name, warehouse.dialect), aggregate=str(part.combine)
            )
            for name, part in self._partials.items()
        }
        parts = tuple(combined.get(part.name, part) for part in rollup.parts)
        self._columns = {field.name: field.type for field in self._grain}
        self._columns |= {name: part.type for name, part in self._partials.items()}
        super().__init__(warehouse, replace(rollup, parts=parts), origin)

    def rows(self, scope: Scope) -> str:
        scope = scope.since(history(self._origin.source).start)
        fields = [
            Field(name=name, type=type_, source=name) for name, type_ in self._columns.items()
        ]
        fields += [self._fields[name] for name in self._plan.columns if self._fields[name].expr]
        return self._warehouse.sql(
            "select_in_place",
            rows=self._upload(scope),
            shape=replace(self._origin.shape, fields=tuple(fields)),
            # Phoenix can filter only by a time that it has.
            scope=scope if self._time.expr else EVERYTHING,
            partitions=None,
        )

    def prunes_by_time(self) -> bool:
        ordered_by = (*self._table.key[:1], self._table.row_timestamp)
        return not self._time.expr and self._column(self._time.name).name in ordered_by

    def times(self, scope: Scope, now: datetime) -> Times:
        if self._time.expr:
            return super().times(scope, now)
        sql = statement(
            "select_time_range",
            table=self._table,
            time=self._column(self._time.name),
            scope=scope.since(history(self._origin.source).start),
            now=now,
        )
        with PhoenixClient(self._connection) as client:
            first, clock = (None if at is None else instant(at) for at in client.fetch(sql)[0])
        return first, clock

    def query(self, scope: Scope, *, grouped: bool = True) -> str:
        """What Phoenix is asked."""
        step_before_1970, step = self._plan.steps or (None, None)
        return statement(
            "aggregate_events",
            table=self._table,
            time=None if self._time.expr else self._column(self._time.name),
            scope=scope,
            step=step,
            step_before_1970=step_before_1970,
            grain=[self._column(field.name) for field in self._grain],
            partials=[(p.function, self._operand(p.name)) for p in self._partials.values()],
            grouped=grouped and self._groups_exactly(),
        )

    def _upload(self, scope: Scope) -> str:
        try:
            rows = self._download(self.query(scope))
        except _Garbled:
            rows = self._download(self.query(scope, grouped=False))
        if self._plan.repeats:
            rows = statement(
                "repeat_groups",
                rows=rows,
                grain=[field.name for field in self._grain],
                partials=self._partials,
                count=f"_of_{self.rollup.row_count}",
            )
        return self._warehouse.upload(rows, self._columns)

    def _download(self, sql: str) -> str:
        converters = [converter(n.removeprefix("_of_"), t) for n, t in self._columns.items()]
        with PhoenixClient(self._connection) as client, client.query(sql) as result:
            rows = converted(_ungarbled(result.rows), converters)
            return keep(self._warehouse.local, "retally__phoenix", self._columns, rows)

    def _groups_exactly(self) -> bool:
        """Phoenix groups by a float as if it were a decimal, which changes some."""
        if any(self._column(field.name).held in FLOATS for field in self._grain):
            return False
        for part in self._partials.values():
            if part.function == "sum" and (column := self._operand(part.name)):
                digits = exact_digits(column.held or "")
                if column.held is None or (digits and digits[0] > _SUMMED_DIGITS):
                    return False
        return True

    def _operand(self, part: str) -> TypedColumn | None:
        name = self._plan.pushed[part]
        return self._column(name) if name else None

    def _column(self, name: str) -> TypedColumn:
        return self._table.column(self._fields[name].source)

    @cached_property
    def _table(self) -> PhoenixTable:
        source = self._origin.source
        with PhoenixClient(self._connection) as client:
            table = PhoenixTable.describe(client, TableName.parse(source.table))
        for field in self._fields.values():
            if not field.expr and not _is_checked_on_reading(table.column(field.source), field):
                column = table.column(field.source)
                require_fit(source.table, field, column.held or column.type.lower())
        return table


class ExplainedEvents(PhoenixEvents):
    """Writes the statements without a connection, for a table of just the declared types."""

    def _upload(self, scope: Scope) -> str:
        self._warehouse.execute(f"-- In Phoenix:\n{self.query(scope)}".replace("\0", "\\0"))
        return "SELECT * FROM rows_from_phoenix"

    @cached_property
    def _table(self) -> PhoenixTable:
        columns = (TypedColumn.holding(f.source.upper(), f.type) for f in self._fields.values())
        name = TableName.parse(self._origin.source.table)
        return PhoenixTable(name, {column.name: column for column in columns}, is_view=True)


def _is_checked_on_reading(column: TypedColumn, field: Field) -> bool:
    """Phoenix has no type for a day alone, and a DECIMAL need not say how many digits it has."""
    if column.type == "DECIMAL" and not column.held:
        return field.type == "double" or field.type.startswith("decimal")
    return column.is_time and field.type == "date"


def _ungarbled(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        if row[-1]:
            raise _Garbled
        yield row
