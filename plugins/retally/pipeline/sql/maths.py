"""Mathematical functions. Outside its domain, each is NULL."""

from retally.pipeline.sql.casts import as_double, convert, expect, shortest_text
from retally.pipeline.sql.terms import OutsideSubset, Term, digits, fixed, widest_decimal
from retally.pipeline.types import FLOATS, INTEGERS

_MAX_PLACES = 15


def to_whole(name: str, number: Term) -> Term:
    """floor or ceil, as a bigint."""
    number = expect(number, "number")
    if number.type in INTEGERS:
        return convert(number, "bigint")
    if number.type not in FLOATS:
        whole = widest_decimal(digits(number)[0] + 1, 0)
        return convert(number.then(whole, f"CAST({name}({number}) AS {whole})"), "bigint")
    number = as_double(number)
    result = number.then("bigint", f"CAST({name}({number}) AS bigint)")
    return result.failing_if(*convert(number, "bigint").faults)


def round_(number: Term, places: Term | None = None) -> Term:
    """Halves go away from zero, and a double is rounded as it is written."""
    number = expect(number, "number")
    count = 0 if places is None else fixed(places, int, "the number of places")
    if abs(count) > _MAX_PLACES:
        raise OutsideSubset(f"the number of places must be from -{_MAX_PLACES} to {_MAX_PLACES}")
    if number.type in FLOATS:
        number = as_double(number)
        exact = f"round(TRY_CAST({shortest_text(number)} AS decimal(38,20)), {count})"
        rounded = f"coalesce(CAST(CAST({exact} AS string) AS double), round({number}, {count}))"
        return number.then("double", rounded, hive=f"round({number}, {count})")
    whole, scale = digits(number)
    if count >= scale:
        return convert(number, "bigint") if number.type in INTEGERS else number
    roomy = convert(number, widest_decimal(max(whole, -count) + 1, scale))
    type_ = widest_decimal(max(whole, -count) + 1, max(count, 0))
    result = number.then(type_, f"CAST(round({roomy}, {count}) AS {type_})")
    return convert(result, "bigint") if number.type in INTEGERS else result


def sign(number: Term) -> Term:
    x = as_double(number)
    return x.then("double", f"CAST(sign({x}) AS double)")


def sqrt(number: Term) -> Term:
    x = as_double(number)
    return x.then("double", f"sqrt(CASE WHEN {x} >= 0 THEN {x} END)")


def logarithm(name: str, number: Term) -> Term:
    x = as_double(number)
    return x.then("double", f"{name}(CASE WHEN {x} > 0 THEN {x} END)")


def exp(number: Term) -> Term:
    return number.then("double", f"exp({as_double(number)})")


def power(base: Term, exponent: Term) -> Term:
    return base.then("double", f"power({as_double(base)}, {as_double(exponent)})")
