"""Column types, and SQL names and literals. Both engines accept Hive's names for types."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from retally.errors import PipelineError, unknown

type Dialect = Literal["duckdb", "hive"]
type Value = bool | int | float | Decimal | str | date | datetime | None

INTEGERS = ("tinyint", "smallint", "int", "bigint")
FLOATS = ("float", "double")
MAX_PRECISION = 38

_PLAIN = ("boolean", *INTEGERS, *FLOATS, "string", "date", "timestamp")
_INTEGER_DIGITS = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 19}
_DECIMAL = re.compile(r"decimal\((\d+)(?:,(\d+))?\)")
_HIVE_ESCAPES = {ord("\\"): "\\\\", ord("'"): "\\'"} | {c: f"\\u{c:04x}" for c in range(32)}


def parse_type(text: str) -> str:
    """The one spelling of a type, such as `decimal(8,2)`."""
    name = text.lower().replace(" ", "")
    if name in _PLAIN:
        return name
    if not (found := _DECIMAL.fullmatch(name)):
        raise unknown("type", text, (*_PLAIN, "decimal(p,s)"))
    precision, scale = int(found[1]), int(found[2] or 0)
    if not (1 <= precision <= MAX_PRECISION and scale <= precision):
        raise PipelineError(f"{text}: p must be from 1 to {MAX_PRECISION}, and s at most p")
    return f"decimal({precision},{scale})"


def exact_digits(type_: str) -> tuple[int, int] | None:
    """The precision and scale that hold every value of an integer or decimal type."""
    if found := _DECIMAL.fullmatch(type_):
        return int(found[1]), int(found[2])
    return (_INTEGER_DIGITS[type_], 0) if type_ in INTEGERS else None


def is_numeric(type_: str) -> bool:
    return type_ in FLOATS or exact_digits(type_) is not None


def widens(old: str, new: str) -> bool:
    """Whether `new` holds every value of `old`."""
    if old in INTEGERS and new in INTEGERS:
        return INTEGERS.index(old) <= INTEGERS.index(new)
    before, after = exact_digits(old), exact_digits(new)
    if before and after and new not in INTEGERS:
        return after[1] >= before[1] and after[0] - after[1] >= before[0] - before[1]
    return old == new or (new == "double" and old in ("tinyint", "smallint", "int", "float"))


def quote(name: str, dialect: Dialect) -> str:
    mark = "`" if dialect == "hive" else '"'
    return mark + name.replace(mark, mark * 2) + mark


def literal(value: Value, dialect: Dialect) -> str:
    """A value as SQL. A datetime must be naive, and is UTC."""
    match value:
        case None:
            return "NULL"
        case bool():
            return "TRUE" if value else "FALSE"
        case int():
            return str(value)
        case float():
            return f"CAST('{value!r}' AS double)"
        case Decimal():
            return f"{value:f}BD" if dialect == "hive" else f"{value:f}"
        case datetime():
            return f"TIMESTAMP '{value.isoformat(' ')}'"
        case date():
            return f"DATE '{value.isoformat()}'"
        case str() if dialect == "hive":
            return "'" + value.translate(_HIVE_ESCAPES) + "'"
        case str():
            return "'" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
