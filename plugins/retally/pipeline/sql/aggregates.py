"""Aggregate calls, with one result type and no silent overflow."""

from decimal import Decimal

from retally.pipeline.sql.casts import as_double, convert, expect, without_negative_zero
from retally.pipeline.sql.compiled import AggregateFunction, Columns, Expression
from retally.pipeline.sql.terms import (
    VOID,
    OutsideSubset,
    Term,
    digits,
    widest_decimal,
)
from retally.pipeline.types import FLOATS, INTEGERS, MAX_PRECISION, Dialect, quote

# A sum of this many values is taken to be as large as any that is met.
_MAX_ROWS = 2**32
_WIDE_INTEGER = widest_decimal(MAX_PRECISION, 0)


def aggregate_sql(
    function: AggregateFunction,
    operand_sql: str | None,
    operand_type: str | None,
    dialect: Dialect,
    fraction: float | None = None,
) -> str:
    """The call of `function` over an operand, or count(*) if there is none."""
    operand = Term(operand_sql or "*", operand_type or VOID, dialect)
    return aggregate(function, operand, fraction).sql


def aggregate(
    function: AggregateFunction, operand: Term, fraction: float | None = None, over: str = ""
) -> Term:
    """`over` is a window clause, with a space before it."""
    match function:
        case "count":
            return operand.then("bigint", f"count({operand}){over}")
        case "count_distinct":
            return operand.then("bigint", f"count(DISTINCT {without_negative_zero(operand)}){over}")
        case "sum":
            return _sum(expect(operand, "number"), over)
        case "percentile":
            call = f"({as_double(operand)}, {Decimal(repr(fraction)):f}){over}"
            return operand.then("double", f"quantile_cont{call}", hive=f"percentile_cont{call}")
    operand = operand.cast("string") if operand.type == VOID else operand
    return operand.then(operand.type, f"{function}({operand}){over}")


def summand_of_average(operand: Term) -> Term:
    """An average is in range even where the sum of its bigints is not."""
    operand = expect(operand, "number")
    return operand.cast(_WIDE_INTEGER) if _can_wrap(operand) else operand


def plain_column(expression: Expression, columns: Columns, dialect: Dialect) -> str | None:
    """The column whose values an expression has, if it only passes them on."""
    for name in expression.columns:
        term = without_negative_zero(Term(quote(name, dialect), columns[name], dialect))
        if expression.sql == term.sql or (
            _can_wrap(term) and expression.sql == summand_of_average(term).sql
        ):
            return name
    return None


def fraction_of(term: Term) -> float:
    value = term.constant
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float | Decimal)
        or not 0 <= value <= 1
    ):
        raise OutsideSubset("percentile's second argument must be a literal from 0 to 1")
    return float(value)


def _can_wrap(operand: Term) -> bool:
    return operand.type in INTEGERS and operand.magnitude * _MAX_ROWS > 2**63


def _sum(operand: Term, over: str) -> Term:
    if operand.type in FLOATS:
        return operand.then("double", f"sum({as_double(operand)}){over}")
    total = f"sum({operand}){over}"
    if operand.type in INTEGERS:
        if not operand.on_hive:
            return convert(operand.then(_WIDE_INTEGER, total), "bigint")
        result = operand.then("bigint", total)
        wrapped = _is_far_off(operand, total, over, "9e18")
        return result.failing_if(wrapped) if _can_wrap(operand) else result
    return _sum_decimals(operand, total, over)


def _sum_decimals(operand: Term, total: str, over: str) -> Term:
    whole, scale = digits(operand)
    room = MAX_PRECISION - scale
    type_ = widest_decimal(room, scale)
    result = operand.then(type_, f"CAST({total} AS {type_})")
    if 10**whole * _MAX_ROWS < 10**room:
        return result
    if not operand.on_hive:
        # DuckDB adds in 128 bits, which hold a little more than 38 digits.
        return result.failing_if(f"abs({total}) > CAST('{'9' * room}.{'9' * scale}' AS {type_})")
    # Hive makes an overflow NULL, and leaves out a partial sum that is NULL.
    lost = f"({total} IS NULL AND count({operand}){over} > 0)"
    return result.failing_if(lost, _is_far_off(operand, total, over, f"5e{room - 1}"))


def _is_far_off(operand: Term, total: str, over: str, margin: str) -> str:
    """An overflow moves a sum by far more than a double's rounding, and doubles add fast."""
    return f"abs(sum({as_double(operand)}){over} - CAST({total} AS double)) > {margin}"
