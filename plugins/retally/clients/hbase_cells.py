"""Values as HBase's bytes, and back. This is a stored format."""

import struct
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from retally.pipeline.types import INTEGERS, exact_digits

_PACKED = {"tinyint": "b", "smallint": "h", "int": "i", "bigint": "q", "float": "f", "double": "d"}
_SINGLE = struct.Struct(">f")


class Codec(NamedTuple):
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]
    """It raises one of UNREADABLE for bytes that are no such value."""
    width: int | None = None
    """The length of every value, if they are packed."""


UNREADABLE = (ValueError, KeyError, ArithmeticError, struct.error)


def codec_of(type_: str, encoding: str) -> Codec:
    return _java(type_) if is_packed(type_, encoding) else _text(type_)


def is_packed(type_: str, encoding: str) -> bool:
    """Java's `Bytes` has no form for a date or a timestamp, so they are always text."""
    return encoding == "binary" and type_ not in ("string", "date", "timestamp")


def milliseconds(instant: datetime) -> int:
    """A time as a cell's timestamp."""
    return (instant - datetime(1970, 1, 1)) // timedelta(milliseconds=1)


def _text(type_: str) -> Codec:
    if type_ in INTEGERS:
        return Codec(b"%d".__mod__, int)
    if digits := exact_digits(type_):
        places = f".{digits[1]}f"
        return Codec(lambda v: format(v, places).encode(), lambda data: Decimal(data.decode()))
    return {
        "string": Codec(str.encode, bytes.decode),
        "boolean": _choice(b"false", b"true"),
        "float": Codec(_shortest_single, lambda data: _single(float(data))),
        "double": Codec(lambda v: b"%r" % (v + 0.0), float),
        "date": Codec(_iso, lambda data: date.fromisoformat(data.decode())),
        "timestamp": Codec(_iso, lambda data: datetime.fromisoformat(data.decode())),
    }[type_]


def _java(type_: str) -> Codec:
    if type_ == "boolean":
        return Codec(_choice(b"\0", b"\xff").encode, lambda data: struct.unpack("?", data)[0], 1)
    if type_ in _PACKED:
        packing = struct.Struct(">" + _PACKED[type_])
        # Adding 0 makes -0.0 into 0.0, which as keys must be one.
        return Codec(lambda v: packing.pack(v + 0), lambda d: packing.unpack(d)[0], packing.size)
    digits = exact_digits(type_)
    assert digits
    return Codec(lambda value: _big_decimal(value, digits[1]), _from_big_decimal)


def _choice(no: bytes, yes: bytes) -> Codec:
    return Codec((no, yes).__getitem__, {no: False, yes: True}.__getitem__)


def _iso(value: date) -> bytes:
    return str(value).encode()


def _single(value: float) -> float:
    return float(_SINGLE.unpack(_SINGLE.pack(value))[0])


def _shortest_single(value: float) -> bytes:
    """0.1 and not 0.10000000149, which is what a float's 0.1 is as a double."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(6, 10))
    return b"%r" % (next((each for each in rounded if _single(each) == value), value) + 0.0)


def _big_decimal(value: Decimal, scale: int) -> bytes:
    """The scale as an int, then the digits as the shortest two's complement."""
    unscaled = int(f"{value:.{scale}f}".replace(".", ""))
    length = (unscaled + (unscaled < 0)).bit_length() // 8 + 1
    return scale.to_bytes(4) + unscaled.to_bytes(length, signed=True)


def _from_big_decimal(data: bytes) -> Decimal:
    scale, _ = struct.unpack_from(">ib", data)
    return Decimal(f"{int.from_bytes(data[4:], signed=True)}e{-scale}")
