"""Finds the rows of a JSON file: an object a line, or the elements of a document's array."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from retally.sources.scans import (
    MAX_JSON_DOCUMENT,
    MAX_JSON_NESTING,
    MAX_JSON_ROW,
    Job,
    Part,
    UnreadableError,
    ends_a_line,
    fold,
    text_lines,
    too_long,
    undecodable,
)

_SPACE = " \t\r\n\v\f"
_BETWEEN_VALUES = re.compile(r"\s*")
# An array of objects, or an object whose first line holds no more than its brace.
_DOCUMENT = re.compile(rb"\s*(?:\[\s*[{\]]|\{[ \t]*[\r\n])")


def as_lines(job: Job, part: Part) -> None:
    """Points the part at a file with a row on each line, writing one if need be."""
    with part.path.open("rb") as stream:
        head = stream.read(1 << 16)
    body = head.removeprefix(codecs.BOM_UTF8)
    part.is_empty = not body.strip()
    is_document = not part.is_empty and (job.source.records or _DOCUMENT.match(body))
    line_end = "\r" if b"\r" in body and b"\n" not in body else "\n"
    if is_document:
        part.walk = partial(_document_rows, part.path, job.source.records)
    else:
        part.walk = partial(_lines, part.path, line_end)
        if body and not ends_a_line(part.path):
            _check_last_line(part)
    if is_document or body != head or line_end != "\n":
        target = job.spool()
        with target.open("w", encoding="utf-8", newline="\n") as lines:
            for number, text in part.walk():
                if len(text) > MAX_JSON_ROW:
                    raise too_long(number, MAX_JSON_ROW)
                lines.write(text.replace("\n", " ") + "\n")
        part.path = target


def _lines(path: Path, line_end: str) -> Iterator[tuple[int, str]]:
    for number, line in text_lines(path, MAX_JSON_ROW, line_end):
        if text := line.strip(_SPACE):
            yield number, text


def _check_last_line(part: Part) -> None:
    path = part.path
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - MAX_JSON_ROW, 0))
        tail = stream.read().removeprefix(codecs.BOM_UTF8)
    last = tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :]
    if last.strip() and len(last) < MAX_JSON_ROW and not _is_json(last):
        line = max(number for number, _ in part.walk())
        raise UnreadableError(
            f"it is cut short: line {line} is not whole JSON (for one document, set `records`)"
        )


def _is_json(text: str | bytes) -> bool:
    try:
        json.loads(text)
    except ValueError, RecursionError:
        return False
    return True


def _document_rows(path: Path, records: str | None) -> Iterator[tuple[int, str]]:
    if path.stat().st_size > MAX_JSON_DOCUMENT:
        raise UnreadableError(
            f"a JSON document is limited to {MAX_JSON_DOCUMENT >> 20} MiB: write JSON lines"
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
        line, seen = 1, 0
        for start, row in _records(text, records):
            line += text.count("\n", seen, start)
            seen = start
            yield line, row
    except UnicodeDecodeError:
        raise undecodable(path, "utf-8") from None
    except RecursionError:
        raise UnreadableError(f"it is nested deeper than the limit of {MAX_JSON_NESTING}") from None
    except (json.JSONDecodeError, msgspec.DecodeError) as error:
        raise UnreadableError(f"it is cut short or is not JSON: {error}") from None


def _records(text: str, records: str | None) -> Iterator[tuple[int, str]]:
    """Each row's offset and text, in one document or in several that follow each other."""
    # Only the extent of each document is wanted, so its objects are not kept.
    decoder, end = json.JSONDecoder(object_pairs_hook=len, parse_int=len), 0
    while (start := _BETWEEN_VALUES.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        end = decoder.raw_decode(text, start)[1]
        if not records and text[start] != "[":
            yield start, text[start:end]
            continue
        array, rows = _array(text[start:end], records)
        start = text.index(array, start)
        for row in rows:
            start = text.index(row, start)
            yield start, row
            start += len(row)


def _array(document: str, records: str | None) -> tuple[str, list[str]]:
    value = msgspec.Raw(document)
    try:
        for step in filter(None, (records or "").removeprefix("$").split(".")):
            inner = msgspec.json.decode(value, type=dict[str, msgspec.Raw] | list[msgspec.Raw])
            if isinstance(inner, list):
                value = inner[int(step)]
            else:
                value = {fold(key): child for key, child in inner.items()}[fold(step)]
        rows = msgspec.json.decode(value, type=list[msgspec.Raw])
    except LookupError, ValueError, msgspec.ValidationError:
        raise UnreadableError(f"it has no array at `records: {records}`") from None
    return bytes(value).decode(), [bytes(row).decode() for row in rows]
