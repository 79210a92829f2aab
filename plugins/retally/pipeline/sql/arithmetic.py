"""Arithmetic that is exact or fails. DuckDB notices an overflow by itself; Hive must be asked."""

from msgspec.structs import replace

from retally.pipeline.sql.casts import as_double, convert, expect, unify
from retally.pipeline.sql.terms import (
    LIMITS,
    OutsideSubset,
    Term,
    decimal_type,
    digits,
    widest_decimal,
)
from retally.pipeline.types import FLOATS, INTEGERS, MAX_PRECISION

_BIGINT = LIMITS["bigint"]
# Hive rounds a result of more than 38 digits to as few places as this.
_HIVE_KEPT_SCALE = 6


def combine(operator: str, left: Term, right: Term) -> Term:
    """`+`, `-` or `*`."""
    left, right = expect(left, "number"), expect(right, "number")
    if left.type in FLOATS or right.type in FLOATS:
        return left.then("double", f"({as_double(left)} {operator} {as_double(right)})")
    if left.type in INTEGERS and right.type in INTEGERS:
        return _combine_integers(operator, left, right)
    return _combine_decimals(operator, left, right)


def negate(term: Term) -> Term:
    term = expect(term, "number")
    if term.type in INTEGERS:
        return combine("-", replace(term.then("int", "0"), limit=0), term)
    if term.type in FLOATS:
        term = as_double(term)
    return term.then(term.type, f"(- {term})")


def absolute(term: Term) -> Term:
    term = expect(term, "number")
    if term.type not in INTEGERS:
        term = as_double(term) if term.type in FLOATS else term
        return term.then(term.type, f"abs({term})")
    wide = _widened(term)
    result = replace(wide, unchecked=f"abs({wide.unchecked})", constant=None)
    return _checked(result, term.magnitude, f"{result.unchecked} < 0")


def divide(left: Term, right: Term) -> Term:
    return left.then("double", f"({as_double(left)} / {_divisor(as_double(right))})")


def divide_whole(left: Term, right: Term) -> Term:
    left, right = (convert(expect(term, "integer"), "bigint") for term in (left, right))
    result = left.then(
        "bigint", f"({left} // {_divisor(right)})", hive=f"({left} DIV {_divisor(right)})"
    )
    if right.constant not in (None, -1):
        return replace(result, limit=left.limit)
    return _checked(result, left.magnitude, f"({left} < {1 - _BIGINT}L AND {right} = -1)")


def remainder(left: Term, right: Term) -> Term:
    """`%`, which has the sign of its left operand."""
    left, right = expect(left, "number"), expect(right, "number")
    if left.type in INTEGERS and right.type in INTEGERS:
        # DuckDB fails on the lowest bigint % -1, but anything % 1 is 0 too.
        by = right.sql
        if not right.on_hive and left.magnitude == _BIGINT and right.constant in (None, -1):
            by = f"CASE {right} WHEN -1 THEN 1 ELSE {right} END"
        by = _divisor(replace(right, unchecked=by, faults=()))
        result = left.then("bigint", f"({left.cast('bigint')} % {by})")
        return replace(result, limit=min(left.magnitude, right.magnitude))
    left, right = unify([as_double(left) if left.type in FLOATS else left, right])
    return left.then(left.type, f"CAST({left} % {_divisor(right)} AS {left.type})")


def positive_remainder(left: Term, right: Term) -> Term:
    """pmod, which has the sign of its right operand."""
    return remainder(combine("+", remainder(left, right), right), right)


def _divisor(term: Term) -> str:
    return term.sql if term.constant else f"NULLIF({term}, 0)"


def _widened(term: Term) -> Term:
    if term.type == "bigint":
        return term
    return replace(term.cast("bigint"), limit=term.magnitude)


def _checked(result: Term, limit: int, hive_fault: str) -> Term:
    if limit < _BIGINT:
        return replace(result, limit=limit)
    result = replace(result, limit=None)
    return result.failing_if(hive_fault) if result.on_hive else result


def _combine_integers(operator: str, left: Term, right: Term) -> Term:
    left, right = _widened(left), _widened(right)
    a, b = left.unchecked, right.unchecked
    sql = f"({a} {operator} {b})"
    limit = (
        left.magnitude * right.magnitude if operator == "*" else left.magnitude + right.magnitude
    )
    # A wrapped result is at least 2**64 from the true one, which even a double can tell.
    estimate = f"CAST({a} AS double) {operator} CAST({b} AS double)"
    result = left.then("bigint", sql).failing_if(*left.faults, *right.faults)
    return _checked(result, limit, f"abs({estimate} - CAST({sql} AS double)) > 1e18")


def _combine_decimals(operator: str, left: Term, right: Term) -> Term:
    whole, scale = _result_digits(operator, left, right)
    if whole + scale > MAX_PRECISION and scale > _HIVE_KEPT_SCALE:
        left, right = _narrowed(operator, left, right)
        whole, scale = _result_digits(operator, left, right)
    type_ = widest_decimal(whole, scale)
    if not left.on_hive:
        # DuckDB works in its operands' width, so they are given the result's.
        room = min(whole + scale, MAX_PRECISION)
        a, b = (t.cast(f"decimal({room},{digits(t)[1]})") for t in (left, right))
        return left.then(type_, f"CAST({a} {operator} {b} AS {type_})")
    left, right = (t.cast(decimal_type(*digits(t))) for t in (left, right))
    x, y = left.unchecked, right.unchecked
    result = left.then(type_, f"CAST({x} {operator} {y} AS {type_})")
    result = result.failing_if(*left.faults, *right.faults)
    if whole + scale <= MAX_PRECISION:
        return result
    # Without sign(), the optimiser would reason that only NULL operands give a NULL.
    return result.failing_if(
        f"(abs({result.unchecked}) IS NULL AND {x} IS NOT NULL AND {y} IS NOT NULL)"
    )


def _result_digits(operator: str, left: Term, right: Term) -> tuple[int, int]:
    (whole_a, scale_a), (whole_b, scale_b) = digits(left), digits(right)
    if operator == "*":
        return whole_a + whole_b + 1, scale_a + scale_b
    return max(whole_a, whole_b) + 1, max(scale_a, scale_b)


def _narrowed(operator: str, left: Term, right: Term) -> tuple[Term, Term]:
    """The operands with so few whole digits that Hive keeps every place of their result."""
    (whole_a, scale_a), (whole_b, scale_b) = digits(left), digits(right)
    room = MAX_PRECISION - 1 - _result_digits(operator, left, right)[1]
    if room < 0:
        raise OutsideSubset(f"{left.type} {operator} {right.type} has too many decimal places")
    room_a = room_b = room
    if operator == "*":
        room_a = min(whole_a, max(room - whole_b, room // 2))
        room_b = room - room_a
    return (
        convert(left, decimal_type(min(whole_a, room_a), scale_a)),
        convert(right, decimal_type(min(whole_b, room_b), scale_b)),
    )
