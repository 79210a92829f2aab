"""A Phoenix table: its columns and key, and how its values become the warehouse's."""

import math
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Context, Decimal
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from retally.clients.phoenix import Column, PhoenixClient, Row
from retally.errors import DataError, unknown
from retally.pipeline.compile_phoenix import TableName
from retally.pipeline.plan import Columns
from retally.pipeline.types import FLOATS, INTEGERS, exact_digits, quote
from retally.warehouse.local import spool
from retally.warehouse.templates import render

type Convert = Callable[[Any], object]

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_WIDE = Context(prec=80)
_BASE_TABLE, _SINGLE_CELL = "u", 2
_PHOENIX_TYPES = {"int": "INTEGER", "string": "VARCHAR"}
_HELD = {
    **{type_.upper(): type_ for type_ in ("boolean", *INTEGERS, *FLOATS)},
    **{"INTEGER": "int", "LONG": "bigint", "VARCHAR": "string", "CHAR": "string"},
    **dict.fromkeys(("TIMESTAMP", "DATE", "TIME"), "timestamp"),  # Each is an instant.
}


def statement(template: str, /, **parameters: object) -> str:
    return render(f"phoenix/{template}", "duckdb", **parameters)


@dataclass(frozen=True)
class TypedColumn(Column):
    @classmethod
    def holding(cls, name: str, type_: str, *, nullable: bool = True) -> TypedColumn:
        """The column that holds every value of one of the warehouse's types."""
        if type_ not in INTEGERS and (digits := exact_digits(type_)):
            return cls(name, "DECIMAL", *digits, nullable=nullable)
        return cls(name, _PHOENIX_TYPES.get(type_, type_.upper()), nullable=nullable)

    @property
    def held(self) -> str | None:
        """The warehouse's type for its values. A DECIMAL without a precision has none."""
        if self.type == "DECIMAL" and self.size:
            return f"decimal({self.size},{self.scale})"
        return _HELD.get(self.type.removeprefix("UNSIGNED_"))

    @property
    def declaration(self) -> str:
        if not self.size or self.type not in ("DECIMAL", "VARCHAR", "CHAR"):
            return self.type
        scale = f",{self.scale}" if self.type == "DECIMAL" else ""
        return f"{self.type}({self.size}{scale})"

    @property
    def is_time(self) -> bool:
        return self.held == "timestamp"

    @property
    def is_unsigned(self) -> bool:
        return self.type.startswith("UNSIGNED_")

    @property
    def parser(self) -> str:
        """The function that makes one of its times from text."""
        return "TO_TIMESTAMP" if self.type.endswith("TIMESTAMP") else "TO_DATE"

    @staticmethod
    def number(instant: date) -> Decimal:
        """A time as it travels: in milliseconds since 1970, with any fraction."""
        if not isinstance(instant, datetime):
            instant = datetime.combine(instant, time())
        return Decimal((instant - _EPOCH) // _MICROSECOND) / 1000


@dataclass(frozen=True)
class PhoenixTable:
    name: TableName
    columns: dict[str, TypedColumn]
    key: tuple[str, ...] = ()
    row_timestamp: str | None = None
    salt: int | None = None
    is_view: bool = False
    is_immutable: bool = False
    takes_dynamic_columns: bool = True

    @classmethod
    def describe(cls, client: PhoenixClient, name: TableName) -> PhoenixTable:
        """Only a query tells the columns that a view inherits."""
        with client.query(statement("select_nothing", table=name)) as result:
            columns = {column.name: TypedColumn(**vars(column)) for column in result.columns}
        catalog = client.fetch(statement("select_catalog", table=name), name.parts)
        kind, salt, immutable, storage = next((r[2:] for r in catalog if not r[0]), (None,) * 4)
        return cls(
            name,
            columns,
            key=tuple(column for column, *_ in catalog if column in columns),
            row_timestamp=next((column for column, stamps, *_ in catalog if stamps), None),
            salt=salt or None,
            is_view=kind != _BASE_TABLE,
            is_immutable=bool(immutable),
            takes_dynamic_columns=storage != _SINGLE_CELL,
        )

    @property
    def sql(self) -> str:
        return self.name.sql

    @property
    def takes_upper_bounds(self) -> bool:
        """A view may have inherited a ROW_TIMESTAMP."""
        return not (self.row_timestamp or self.is_view)

    def find(self, name: str) -> TypedColumn | None:
        """The column of just this name, or else one of any case."""
        alike = (column for known, column in self.columns.items() if known.lower() == name.lower())
        return self.columns.get(name) or next(alike, None)

    def column(self, name: str) -> TypedColumn:
        if found := self.find(name):
            return found
        raise unknown("column", name, map(str.lower, self.columns)).within(str(self.name))


def instant(milliseconds: Decimal) -> datetime:
    """Phoenix can keep nanoseconds, which no table of Retally's does."""
    try:
        return _EPOCH + math.floor(milliseconds * 1000) * _MICROSECOND
    except OverflowError:
        raise DataError(f"Phoenix has a time outside the years 1 to 9999: {milliseconds}") from None


def converter(name: str, type_: str) -> Convert | None:
    """Turns what Phoenix sends into a value of `type_`, which must hold it exactly."""

    def checked(value: Any, fits: bool) -> Any:
        if not fits:
            raise DataError(f"{name}: Phoenix gave {value}, which does not fit {type_}")
        return value

    def day(milliseconds: Decimal) -> date:
        when = instant(milliseconds)
        checked(when, when.time() == time())
        return when.date()

    if type_ == "bigint":
        return lambda value: checked(int(value), -(2**63) <= value < 2**63)
    if type_ in FLOATS:
        return lambda value: checked(float(value) + 0.0, math.isfinite(value))
    if type_ not in INTEGERS and (digits := exact_digits(type_)):
        unit, limit = Decimal(1).scaleb(-digits[1]), 10 ** (digits[0] - digits[1])
        return lambda value: format(
            checked(Decimal(value), -limit < value < limit and not _WIDE.remainder(value, unit)),
            "f",
        )
    return {"timestamp": instant, "date": day}.get(type_)


def converted(rows: Iterable[Row], converters: Sequence[Convert | None]) -> Iterable[list[object]]:
    """Values beyond the last converter are left out."""
    needed = [(at, convert) for at, convert in enumerate(converters) if convert]
    for row in rows:
        values = list(row[: len(converters)])
        for at, convert in needed:
            if values[at] is not None:
                values[at] = convert(values[at])
        yield values


def keep(
    db: DuckDBPyConnection, table: str, columns: Columns, rows: Iterable[Sequence[Any]]
) -> str:
    """Streams rows into a temporary table of the worker's DuckDB, and gives a SELECT of it."""
    with tempfile.TemporaryDirectory(prefix="retally-") as folder:
        spooled = spool(Path(folder, "rows.jsonl"), columns, rows)
        db.execute(statement("keep_rows", table=table, select=spooled))
    return f"SELECT * FROM {quote(table, 'duckdb')}"
