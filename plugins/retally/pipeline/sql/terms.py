"""A piece of typed SQL, which every operator and function takes and gives."""

from decimal import Decimal, InvalidOperation

from msgspec import Struct
from msgspec.structs import replace

from retally.errors import PipelineError
from retally.pipeline import types
from retally.pipeline.types import INTEGERS, Dialect

UNKNOWN = "unknown"
VOID = "void"  # of a bare NULL

# The magnitude of each integer type's lowest value.
LIMITS = dict(zip(INTEGERS, (2**7, 2**15, 2**31, 2**63), strict=True))

_MAX_LENGTH = 1_000_000
_OVERFLOW = "retally: overflow, a value does not fit "


class OutsideSubset(PipelineError):
    """Valid Hive SQL, perhaps, but not known to agree on both engines."""


class Term(Struct, frozen=True):
    # Arithmetic passes its checks up, beside SQL that lacks them. Nesting checked SQL, which
    # names its operands more than once, would double the text at each level.
    unchecked: str
    type: str
    dialect: Dialect
    faults: tuple[str, ...] = ()  # conditions, any of which means an overflow
    constant: types.Value = None
    limit: int | None = None  # of an integer's magnitude, if known to be under its type's

    def __post_init__(self) -> None:
        if len(self.unchecked) + sum(map(len, self.faults)) > _MAX_LENGTH:
            raise PipelineError("the expression is too large; compute a part of it in a column")

    @property
    def sql(self) -> str:
        """SQL that needs no parentheses round it, and that fails on an overflow."""
        if not self.faults:
            return self.unchecked
        fault, message = " OR ".join(self.faults), _OVERFLOW + self.type
        if not self.on_hive:
            return f"CASE WHEN {fault} THEN error('{message}') ELSE {self.unchecked} END"
        # Hive has no way to raise an error with a message, but quotes a pattern that it rejects.
        pattern = f"IF({fault}, '({message}', '')"
        return f"IF(regexp_replace('', {pattern}, '') = '', {self.unchecked}, NULL)"

    @property
    def on_hive(self) -> bool:
        return self.dialect == "hive"

    @property
    def reads_a_column(self) -> bool:
        return self.constant is None and types.quote("", self.dialect)[0] in self.unchecked

    @property
    def magnitude(self) -> int:
        return LIMITS[self.type] if self.limit is None else self.limit

    def then(self, type_: str, sql: str, *, hive: str | None = None) -> Term:
        """Another term for the same engine, with Hive's own SQL if that differs."""
        return Term(hive if hive and self.on_hive else sql, type_, self.dialect)

    def cast(self, type_: str) -> Term:
        """The engine's own cast, for where the engines agree."""
        return self if type_ == self.type else self.then(type_, f"CAST({self.sql} AS {type_})")

    def failing_if(self, *faults: str) -> Term:
        return replace(self, faults=tuple(dict.fromkeys((*self.faults, *faults))))

    def text(self, value: str) -> str:
        return types.literal(value, self.dialect)

    def __str__(self) -> str:
        return self.sql


def constant(value: types.Value, dialect: Dialect) -> Term:
    """A literal, typed as Hive types it."""
    sql, limit = types.literal(value, dialect), None
    match value:
        case None:
            type_ = VOID
        case bool():
            type_ = "boolean"
        case int() if -LIMITS["bigint"] <= value < LIMITS["bigint"]:
            limit = abs(value)
            type_ = "int" if limit < LIMITS["int"] else "bigint"
            sql = (
                f"CAST('{value}' AS bigint)"
                if type_ == "bigint"
                else f"({sql})"
                if value < 0
                else sql
            )
        case int() | Decimal():
            whole, _, places = f"{Decimal(value).copy_abs():f}".lstrip("0").partition(".")
            type_ = decimal_type(len(whole), len(places))
            sql = f"CAST('{Decimal(value):f}' AS {type_})"
        case str():
            type_, sql = "string", f"({sql})" if "\0" in value else sql
        case _:
            type_ = {"float": "double", "date": "date"}.get(type(value).__name__, "timestamp")
    return Term(sql, type_, dialect, constant=value, limit=limit)


def number(text: str, dialect: Dialect) -> Term:
    """A written number: a double if it has an exponent, a decimal if it has a point."""
    try:
        value = float(text) if "e" in text.lower() else Decimal(text) if "." in text else int(text)
    except ValueError, InvalidOperation:
        raise PipelineError(f"{text[:60]} is not a number") from None
    return constant(value, dialect)


def decimal_type(whole: int, scale: int) -> str:
    if whole + scale > types.MAX_PRECISION:
        raise OutsideSubset(f"a decimal cannot have more than {types.MAX_PRECISION} digits")
    return f"decimal({max(whole + scale, 1)},{scale})"


def widest_decimal(whole: int, scale: int) -> str:
    """The decimal with that scale, and as many of those whole digits as there is room for."""
    return decimal_type(max(min(whole, types.MAX_PRECISION - scale), 0), scale)


def digits(term: Term) -> tuple[int, int]:
    """How many digits an exact number can have before the point, and after it."""
    if term.type in INTEGERS:
        return len(str(term.magnitude)), 0
    precision, scale = types.exact_digits(term.type) or (0, 0)
    return precision - scale, scale


def is_decimal(type_: str) -> bool:
    return type_.startswith("decimal")


def fixed[T: (int, str)](term: Term, kind: type[T], what: str) -> T:
    """The value of an argument that must be written out."""
    if not isinstance(term.constant, kind) or isinstance(term.constant, bool):
        name = "whole number" if kind is int else "string"
        raise OutsideSubset(f"{what} must be a literal {name}")
    return term.constant
