"""The part of Avatica, the Phoenix Query Server's protocol, that the client speaks.

phoenixdb cannot be imported without Kerberos bindings, which need a compiler.
"""

import struct
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from operator import attrgetter
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from retally.errors import DataError

EPOCH = datetime(1970, 1, 1)
MILLISECOND = timedelta(milliseconds=1)

# Each field is its number, name and type. `*` marks a list.
_MESSAGES = {
    "WireMessage": "1 name string, 2 body bytes",
    "TypedValue": "1 rep int32, 2 truth bool, 3 text string, 4 number sint64, 5 binary bytes, "
    "6 real double, 7 null bool",
    "Cell": "2 items *TypedValue, 3 is_array bool, 4 value TypedValue",
    "Row": "1 cells *Cell",
    "Frame": "2 done bool, 3 rows *Row",
    "Type": "2 name string",
    "Column": "6 nullable uint32, 9 label string, 12 size uint32, 13 scale uint32, 20 type Type",
    "Signature": "1 columns *Column",
    "Handle": "1 connection string, 2 id uint32, 3 signature bytes",
    "ResultSet": "4 signature Signature, 5 frame Frame, 6 count int64",
    "Properties": "1 is_dirty bool, 2 auto_commit bool, 7 has_auto_commit bool",
    "Setting": "1 key string, 2 value string",
    "Update": "1 values *TypedValue",
    "OpenConnectionRequest": "1 connection string, 2 settings *Setting",
    "ConnectionSyncRequest": "1 connection string, 2 properties Properties",
    "CloseConnectionRequest": "1 connection string",
    "PrepareRequest": "1 connection string, 2 sql string, 4 max_rows int64",
    "PrepareResponse": "1 handle Handle",
    "ExecuteRequest": "1 handle Handle, 2 values *TypedValue, 4 has_values bool, 5 rows int32",
    "ExecuteResponse": "1 results *ResultSet, 2 missing bool",
    "ExecuteBatchRequest": "1 connection string, 2 id uint32, 3 updates *Update",
    "ExecuteBatchResponse": "3 counts *int64",
    "FetchRequest": "1 connection string, 2 id uint32, 3 offset uint64, 5 rows int32",
    "FetchResponse": "1 frame Frame, 2 missing bool, 3 missing_results bool",
    "CloseStatementRequest": "1 connection string, 2 id uint32",
    "ErrorResponse": "1 traces *string, 2 message string, 4 code int32, 5 state string",
}

# Avatica's numbers for the Java classes of values.
_BOOLEAN, _LONG, _FLOAT, _DOUBLE, _TIME, _TIMESTAMP, _DATE = 8, 13, 14, 15, 16, 17, 18
_BYTES, _STRING, _NULL, _DECIMAL = 20, 21, 24, 26


def message_class(name: str) -> Any:
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(name))


def encode(value: object) -> dict[str, object]:
    """A parameter, as the fields of a TypedValue."""
    match value:
        case None:
            return {"rep": _NULL, "null": True}
        case bool():
            return {"rep": _BOOLEAN, "truth": value}
        case int() if -(2**63) <= value < 2**63:
            return {"rep": _LONG, "number": value}
        case float():
            return {"rep": _DOUBLE, "real": value}
        case int() | Decimal():
            return {"rep": _DECIMAL, "text": f"{Decimal(value):f}"}
        case str():
            return {"rep": _STRING, "text": value}
        case bytes():
            return {"rep": _BYTES, "binary": value}
        case datetime():
            return {"rep": _TIMESTAMP, "number": _milliseconds(value)}
        case date():
            return {"rep": _DATE, "number": (value - EPOCH.date()).days}
    raise DataError(f"Phoenix takes no parameter of the type {type(value).__name__}")


def decoder(type_: Any) -> Callable[[Any], object]:
    """Reads the cells of a column of this type."""
    kind = type_.name.removesuffix(" ARRAY").removeprefix("UNSIGNED_")
    read = _READERS.get(kind, attrgetter("text"))

    def scalar(value: Any) -> object:
        return None if value.null else read(value)

    def decode(cell: Any) -> object:
        return list(map(scalar, cell.items)) if cell.is_array else scalar(cell.value)

    return decode


def _milliseconds(value: datetime) -> int:
    whole, rest = divmod(
        value.replace(tzinfo=None) - (value.utcoffset() or timedelta()) - EPOCH, MILLISECOND
    )
    if rest:
        raise DataError(f"Phoenix would cut the parameter {value} to whole milliseconds")
    return whole


def _real(value: Any) -> float:
    if value.rep != _FLOAT:
        return float(value.real)
    return float(struct.unpack("f", struct.pack("i", value.number))[0])


def _time(value: Any) -> time:
    return (EPOCH + int(value.number) * MILLISECOND).time()


_READERS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("TINYINT", "SMALLINT", "INTEGER", "INT"), attrgetter("number")),
    **dict.fromkeys(("BIGINT", "LONG"), attrgetter("number")),
    **dict.fromkeys(("BINARY", "VARBINARY"), attrgetter("binary")),
    **dict.fromkeys(("FLOAT", "DOUBLE"), _real),
    "BOOLEAN": attrgetter("truth"),
    "DECIMAL": lambda value: Decimal(value.text),
    "TIMESTAMP": lambda value: EPOCH + value.number * MILLISECOND,
    "DATE": lambda value: EPOCH.date() + timedelta(value.number),
    "TIME": _time,
}


@cache
def _pool() -> Any:
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="avatica.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, field, spelled in map(str.split, fields.split(",")):
            type_ = spelled.lstrip("*")
            message.field.add(
                name=field,
                number=int(number),
                label=kinds.LABEL_OPTIONAL if type_ == spelled else kinds.LABEL_REPEATED,
                type=getattr(kinds, f"TYPE_{type_.upper()}", kinds.TYPE_MESSAGE),
                type_name=f".{type_}" if type_ in _MESSAGES else None,
            )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool
