"""Conversions between types. A number out of range fails; text that cannot be read is NULL."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from retally.errors import PipelineError
from retally.pipeline.buckets import parse_time
from retally.pipeline.sql.terms import (
    LIMITS,
    UNKNOWN,
    VOID,
    OutsideSubset,
    Term,
    constant,
    digits,
    is_decimal,
    widest_decimal,
)
from retally.pipeline.types import FLOATS, INTEGERS, MAX_PRECISION, is_numeric

TIMES = ("date", "timestamp")

# Each engine reads forms that the other does not, so both are shown only these.
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"(?:[ T](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?)?"
_INTEGER = r"([+-]?[0-9]+)(?:\.[0-9]*)?"
_NUMBER = r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?)"
_FORMS = {"date": f"({_DAY}){_TIME}", "timestamp": f"({_DAY}{_TIME})"}
_FLOAT_LIMIT = "3.4028235677973366e38"


def convert(term: Term, to: str) -> Term:
    """CAST(term AS to)."""
    if term.type in (to, VOID):
        return term.cast(to)
    if term.type == "string":
        return _read(term, to)
    if to == "string":
        return _write(term)
    if is_numeric(term.type) and is_numeric(to):
        return _convert_number(term, to)
    if term.type in TIMES and to in TIMES:
        return term.cast(to)
    if term.type == "boolean" and is_numeric(to):
        return convert(term.cast("tinyint"), to)
    if is_numeric(term.type) and to == "boolean":
        return term.then(to, f"({without_negative_zero(term)} <> 0)")
    raise OutsideSubset(f"cannot cast {term.type} to {to}")


def store_as(term: Term, to: str) -> Term:
    """The conversion for a column of type `to`, where unreadable text must not pass as NULL."""
    result = convert(term, to)
    if term.type == "string" and to != "string":
        return result.failing_if(f"({result} IS NULL AND {term} <> '')")
    return result


def expect(term: Term, kind: str) -> Term:
    """An argument, which must be a `number`, an `integer`, a `time` or of the type named."""
    if term.type == VOID:
        return term.cast({"number": "int", "integer": "int", "time": "timestamp"}.get(kind, kind))
    if kind == "time" and term.type in ("string", *TIMES):
        return _as_time(term)
    kinds = {"number": is_numeric(term.type), "integer": term.type in INTEGERS}
    if not kinds.get(kind, term.type == kind):
        raise OutsideSubset(f"expected {kind}, not {term.type}")
    return term


def as_double(term: Term) -> Term:
    return convert(expect(term, "number"), "double")


def common_type(terms: Sequence[Term]) -> str:
    """The type in which the terms can be compared, or take each other's place."""
    found = {term.type for term in terms} - {VOID}
    if len(found) <= 1 and UNKNOWN not in found:
        return found.pop() if found else "string"
    if found <= set(INTEGERS):
        return max(found, key=INTEGERS.index)
    if all(map(is_numeric, found)):
        wholes, scales = zip(*map(digits, terms), strict=True)
        return "double" if found & set(FLOATS) else widest_decimal(max(wholes), max(scales))
    if found <= {"string", *TIMES}:
        return "timestamp"
    raise OutsideSubset(f"cannot mix {' and '.join(sorted(found))}; add a CAST")


def unify(terms: Sequence[Term]) -> list[Term]:
    to = common_type(terms)
    return [_as_time(term) if to == "timestamp" else convert(term, to) for term in terms]


def without_negative_zero(term: Term) -> Term:
    """Hive groups and orders -0.0 apart from 0.0."""
    if term.type not in FLOATS or term.constant:
        return term
    return term.then(term.type, f"({term} + CAST(0 AS {term.type}))")


def _as_time(term: Term) -> Term:
    if isinstance(term.constant, str):
        return constant(parse_time(term.constant), term.dialect)
    return convert(term, "timestamp")


def _convert_number(term: Term, to: str) -> Term:
    if to == "double" and isinstance(term.constant, int | Decimal):
        return constant(float(term.constant), term.dialect)
    if to == "float":
        wide = convert(term, "double")
        return wide.cast(to).failing_if(f"abs({wide}) >= {_FLOAT_LIMIT}")
    if to == "double":
        return term.cast(to)
    return _to_integer(term, to) if to in INTEGERS else _to_decimal(term, to)


def _to_integer(term: Term, to: str) -> Term:
    limit = LIMITS[to]
    if term.type in INTEGERS and (term.magnitude < limit or LIMITS[term.type] < limit):
        return replace(term.cast(to), limit=term.magnitude)
    has_places = term.type in FLOATS or digits(term)[1] > 0
    # DuckDB's cast rounds. Hive's truncates, as wanted, but wraps.
    whole = term.then(UNKNOWN, f"trunc({term})") if has_places and not term.on_hive else term
    result = whole.cast(to)
    if is_decimal(term.type) and 10 ** digits(term)[0] < limit:
        return result
    if term.type in FLOATS:
        wide = term.cast("double")
        return result.failing_if(f"NOT ({wide} + {limit}e0 > -1e0 AND {wide} < {limit}e0)")
    if term.on_hive:
        mark = "L" if term.type in INTEGERS else "BD"
        return result.failing_if(f"{term} <= {-limit - 1}{mark} OR {term} >= {limit}{mark}")
    return result.failing_if(f"{whole} NOT BETWEEN {-limit} AND {limit - 1}")


def _to_decimal(term: Term, to: str) -> Term:
    (whole, scale), (room, places) = digits(term), digits(term.then(to, ""))
    if term.type not in FLOATS and whole + (scale > places) <= room:
        return term.cast(to)
    # Hive rounds a double as it is written, and DuckDB as it is stored.
    source = shortest_text(term) if term.type in FLOATS else term.sql
    attempt = term.then(to, f"TRY_CAST({source} AS {to})", hive=f"CAST({source} AS {to})")
    return attempt.failing_if(f"({attempt} IS NULL AND {term} IS NOT NULL)")


def shortest_text(term: Term) -> str:
    """A float, in the form from which the engine makes the decimal that it prints as."""
    wide = term.cast("double")
    return wide.sql if term.on_hive else wide.cast("string").sql


def _read(term: Term, to: str) -> Term:
    if to == "boolean":
        return term.then(
            to, f"CASE lower({term}) WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END"
        )
    form = _FORMS.get(to, _INTEGER if to in INTEGERS else _NUMBER)
    pattern = term.text(rf"^ *{form} *\z")
    text = f"regexp_extract({term}, {pattern}, 1)"
    return term.then(to, f"TRY_CAST({text} AS {to})", hive=f"CAST({text} AS {to})")


def _write(term: Term) -> Term:
    if term.type == "boolean":
        return term.then("string", f"CASE {term} WHEN TRUE THEN 'TRUE' WHEN FALSE THEN 'FALSE' END")
    if term.type in (*FLOATS, UNKNOWN):
        raise OutsideSubset(f"cannot cast {term.type} to string; cast it to a decimal first")
    whole, scale = digits(term)
    if is_decimal(term.type) and not whole:
        # DuckDB would leave out the zero before the point.
        if scale == MAX_PRECISION:
            raise PipelineError(f"cannot cast {term.type} to string")
        term = term.cast(widest_decimal(1, scale))
    return term.cast("string")
