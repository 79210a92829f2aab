"""A filter's text as a value of its column's type."""

import math
import struct
from collections.abc import Callable
from datetime import date
from decimal import Decimal

from retally.errors import PipelineError
from retally.pipeline.buckets import parse_time
from retally.pipeline.sql.terms import LIMITS
from retally.pipeline.types import FLOATS, INTEGERS, Value, exact_digits

NULL = r"\N"


def typed(text: str, type_: str) -> Value:
    if text == NULL:
        return None
    readers: dict[str, Callable[[str], Value]] = {
        "string": lambda _: text.encode().decode(),
        "boolean": lambda _: {"true": True, "false": False}[text.lower()],
        "date": date.fromisoformat,
        "timestamp": parse_time,
    }
    try:
        return readers[type_](text) if type_ in readers else _number(text, type_)
    except ValueError, KeyError, ArithmeticError:
        raise PipelineError(f"{text!r} is not a value of type {type_}") from None


def _number(text: str, type_: str) -> Value:
    """The number as a column of this type would hold it."""
    if type_ in FLOATS:
        packing = struct.Struct(">f" if type_ == "float" else ">d")
        [held] = packing.unpack(packing.pack(float(text) + 0.0))
        if math.isfinite(held):
            return float(held)
    elif type_ in INTEGERS:
        if -LIMITS[type_] <= (whole := int(text)) < LIMITS[type_]:
            return whole
    elif digits := exact_digits(type_):
        precision, scale = digits
        number = Decimal(text)
        if number.copy_abs() < 10 ** (precision - scale):
            held = Decimal(f"{number:.{scale}f}")
            if held == number:
                return Decimal(held)
    raise ValueError(text)
