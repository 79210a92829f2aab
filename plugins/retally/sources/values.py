"""Spells a store's Python values as JSON, for the reader of files to check."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path

import msgspec

from retally.pipeline.shape import Shape
from retally.sources.scans import fold

_AS_THEY_ARE = {type(None), bool, int, str}


def write_lines(
    path: Path, columns: Sequence[str], pages: Iterable[Sequence[Sequence[object]]], shape: Shape
) -> set[str]:
    """Writes a line a row, and gives the folded names of the columns that held dates or times."""
    encoder, dated = msgspec.json.Encoder(), set()
    opened = {fold(field.source.partition(".")[0]) for field in shape.fields if "." in field.source}
    with path.open("wb") as spool:
        for page in filter(None, pages):
            spelled: list[Iterable[object]] = []
            for name, values in zip(map(fold, columns), zip(*page, strict=True), strict=True):
                types = set(map(type, values))
                if any(issubclass(each, date) for each in types):
                    dated.add(name)
                if name in opened:
                    spelled.append(map(_as_document, values))
                else:
                    spelled.append(values if types <= _AS_THEY_ARE else map(_as_json, values))
            rows = zip(*spelled, strict=True)
            spool.write(encoder.encode_lines([dict(zip(columns, r, strict=False)) for r in rows]))
    return dated


def _as_json(value: object) -> object:
    """Floats and decimals become text, so that no digit is lost and NaN is not taken for NULL."""
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, date | float):
        return str(value)
    if isinstance(value, bytes | bytearray | memoryview):
        try:
            return str(value, "utf-8")
        except UnicodeDecodeError:
            return f"0x{value.hex().upper()}"
    if isinstance(value, Mapping) or hasattr(value, "_asdict"):
        fields = value if isinstance(value, Mapping) else value._asdict()
        return {str(key): _as_json(item) for key, item in fields.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_as_json, value))
    return str(value)


def _as_document(value: object) -> object:
    """A value that a dotted path leads into, which may be JSON text."""
    if isinstance(value, str):
        try:
            return msgspec.Raw(msgspec.json.format(value, indent=-1))
        except msgspec.DecodeError, RecursionError:
            return value
    return _as_json(value)
