"""Proves from a delimited file's bytes what DuckDB would not notice, or would be slow to check.

DuckDB drops surplus empty fields, joins `"a" "b"`, and takes 1.5, 0x10, 1e1 and 1_0 for integers.
Deleting the bytes that cannot matter leaves a skeleton, which is matched many times faster.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO

from retally.sources.scans import CHUNK, MAX_CSV_ROW

ANY = b".xXbBeE_\\"
"""The bytes that a cast may misread in a number, and the backslash of a NULL."""


class Regularity(IntEnum):
    """Each level has all that the one before it has."""

    NONE = 0
    WIDTH = 1
    """Every row has the right number of fields, and the same line end."""
    LINES = 2
    """Every row is one line."""
    DIGITS = 3
    """No number holds a byte that its type does not allow."""


def regularity(
    path: Path, delimiter: str, fields: tuple[bytes, ...], header: bool, chunks: int | None = None
) -> Regularity:
    """How regular a file is, or its first `chunks`. `fields`: those of ANY that each may hold."""
    if delimiter not in (",", ";", "\t", "|") or len(fields) == 1:
        return Regularity.NONE
    mark, level, rest = delimiter.encode(), Regularity.DIGITS, b""
    with path.open("rb") as stream:
        first = stream.readline(MAX_CSV_ROW)
        end = b"\r\n" if first.endswith(b"\r\n") else b"\n"
        if b"\r" in first.removesuffix(end):
            return Regularity.NONE
        stream.seek(len(first) if header else 0)
        for chunk in islice(_chunks(stream, end), chunks):
            if not (chunk.isascii() or _is_utf8(chunk)):
                return Regularity.NONE
            found = Regularity.NONE if rest else _by_skeleton(chunk, mark, fields, end)
            if not found:
                found, chunk = Regularity.WIDTH, rest + chunk
                matched = _whole_rows(mark, len(fields), end).match(chunk)
                rest = chunk[matched.end() if matched else 0 :]
            if len(rest) > MAX_CSV_ROW:
                break
            level = min(level, found)
    return Regularity.NONE if rest.strip(b"\r\n") else level


def _chunks(stream: IO[bytes], end: bytes) -> Iterator[bytes]:
    """Whole lines, the last with its line end. A line that is too long is given as a lone quote."""
    while chunk := stream.read(CHUNK):
        chunk += stream.readline(MAX_CSV_ROW)
        if not chunk.endswith(b"\n") and stream.read(1):
            yield b'"'
            return
        yield chunk if chunk.endswith(b"\n") else chunk + end


def _is_utf8(chunk: bytes) -> bool:
    try:
        chunk.decode()
    except UnicodeDecodeError:
        return False
    return True


def _by_skeleton(chunk: bytes, mark: bytes, fields: tuple[bytes, ...], end: bytes) -> Regularity:
    skeleton = chunk.translate(None, _all_but(mark + b'"\r\n' + ANY))
    quoted = b'"' in skeleton
    if quoted and (b'" "' in chunk or b'  "' in chunk):
        return Regularity.NONE
    if _skeleton_rows(mark, fields, end, quoted).fullmatch(skeleton):
        return Regularity.DIGITS
    if _skeleton_rows(mark, (ANY,) * len(fields), end, quoted).fullmatch(skeleton):
        return Regularity.LINES
    return Regularity.NONE


@cache
def _all_but(kept: bytes) -> bytes:
    return bytes(byte for byte in range(256) if byte not in kept)


@cache
def _skeleton_rows(
    mark: bytes, fields: tuple[bytes, ...], end: bytes, quoted: bool
) -> re.Pattern[bytes]:
    patterns = []
    for allowed in fields:
        pattern = b"[%b]*+" % re.escape(allowed) if allowed else b""
        inside = rb'[^"\r\n]*+' if allowed == ANY else pattern
        patterns.append(b'(?:(?:"%b")++|%b)' % (inside, pattern) if quoted else pattern)
    return _rows(mark, patterns, end)


@cache
def _whole_rows(mark: bytes, width: int, end: bytes) -> re.Pattern[bytes]:
    return _rows(mark, [rb'(?:(?:"[^"]*+")++|[^"\r\n%b]*+)' % mark] * width, end)


def _rows(mark: bytes, fields: list[bytes], end: bytes) -> re.Pattern[bytes]:
    return re.compile(b"(?:%b%b)*+" % (re.escape(mark).join(fields), end))
