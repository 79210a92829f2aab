"""HiveServer2's pages of columns, as rows of Python values."""

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from retally.errors import DataError

type Row = tuple[Any, ...]

# By TTypeId. Types that are not here, such as intervals, arrive as text.
_TYPES = dict(enumerate(["boolean", "tinyint", "smallint", "int", "bigint", "float", "double"]))
_TYPES |= {8: "timestamp", 9: "binary", 15: "decimal", 17: "date"}
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "string": bytes.decode,
    "decimal": lambda text: Decimal(text.decode()),
    "date": lambda text: date.fromisoformat(text.decode()),
    "timestamp": lambda text: datetime.fromisoformat(text.decode()),
    # Hive sends the float's shortest decimal as a double, which is another number.
    "float": lambda number: array("f", [number])[0],
}


@dataclass(frozen=True)
class Result:
    columns: list[str]
    types: list[str]
    rows: Iterator[Row]


def column_type(description: Any) -> str:
    """A column's type as a pipeline spells it, such as `decimal(8,2)`."""
    entry = description.typeDesc.types[0].primitiveEntry
    name = _TYPES.get(entry.type, "string")
    if name != "decimal":
        return name
    digits = entry.typeQualifiers.qualifiers
    return f"decimal({digits['precision'].i32Value},{digits['scale'].i32Value})"


def page_rows(page: Any, columns: list[str], types: list[str]) -> list[Row]:
    return list(zip(*map(_values, page.columns, columns, types, strict=True), strict=True))


def _values(union: Any, column: str, type_: str) -> list[Any]:
    sent = next(field for field in vars(union).values() if field is not None)
    values: list[Any] = sent.values
    if any(sent.nulls):  # A bit a row, lowest first; trailing zeros may be left out.
        bits = f"{int.from_bytes(sent.nulls, 'little'):b}"[::-1]
        for row, bit in enumerate(bits):
            if bit == "1":
                values[row] = None
    if not (parse := _PARSERS.get(type_.partition("(")[0])):
        return values
    try:
        return [None if value is None else parse(value) for value in values]
    except ValueError as error:
        raise DataError(f"Hive gave a {type_} in '{column}' that cannot be read: {error}") from None
