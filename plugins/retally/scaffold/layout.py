"""Finds how a sample file is laid out: its format, its encoding and the names of its fields."""

import codecs
import json
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
from duckdb.sqltypes import DuckDBPyType
from msgspec.structs import replace

from retally.errors import PipelineError
from retally.pipeline.spec import FileSource
from retally.sources import delimited, parquet
from retally.sources.dialect import Dialect
from retally.sources.json_rows import as_lines
from retally.sources.scans import (
    MAX_CSV_ROW,
    MAX_JSON_DOCUMENT,
    MAX_JSON_ROW,
    Job,
    Part,
    UnreadableError,
    fold,
    text_lines,
)
from retally.sources.unpack import format_of, unpack

FALLBACK_ENCODING = "cp1252"
_LINES = 2 * delimited.MAX_TITLE_LINES
_JSON_ROWS = 10_000
_MOST_KEYS = 50
"""An object with more is a map, and is kept whole."""
_DEPTH = 4
_VALUE = re.compile(r"[-+]?[\d.,]+|\d+[-/.]\w+[-/.]\d+.*")
_PARQUET_TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "utinyint", "usmallint"), "int"),
    **dict.fromkeys(("bigint", "uinteger"), "bigint"),
    **{name: name for name in ("boolean", "float", "double", "date")},
    "ubigint": "decimal(20,0)",
}


@dataclass(frozen=True)
class Heading:
    """A field of the file."""

    path: str
    type: str | None = None
    """Where the format has types of its own. A string may yet spell a time."""
    optional: bool = False


@dataclass
class Layout:
    source: FileSource
    headings: list[Heading]
    doubts: list[str] = field(default_factory=list)


def find_layout(db: duckdb.DuckDBPyConnection, file: Path, encoding: str | None) -> Layout:
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise PipelineError(f"--encoding: '{encoding}' is not an encoding") from None
    kind, source, doubts = _format(db, file, encoding), FileSource(files="", encoding=encoding), []
    job, part = _unpacked(db, file, replace(source, format=kind))
    if kind != "parquet" and not encoding and not _is_utf8(part.path):
        source = replace(source, encoding=FALLBACK_ENCODING)
        doubts.append(f"The file is not UTF-8, and was read as {FALLBACK_ENCODING} (--encoding).")
        job, part = _unpacked(db, file, replace(source, format=kind))
    layout = {"csv": _delimited, "json": _json, "parquet": _parquet}[kind](job, part)
    if format_of(file.name) == kind:
        layout.source = replace(layout.source, format=None)
    layout.doubts[:0] = doubts
    return _without_unusable(layout)


def _unpacked(db: duckdb.DuckDBPyConnection, file: Path, source: FileSource) -> tuple[Job, Part]:
    job, part = Job(db, source, ()), Part(0, file.name, file)
    unpack(job, part)
    return job, part


def _format(db: duckdb.DuckDBPyConnection, file: Path, encoding: str | None) -> Any:
    """By content, as a .txt or a .log may hold anything."""
    for kind in ("parquet", "csv"):  # The first only unzips it.
        _job, part = _unpacked(db, file, FileSource(files="", format=kind, encoding=encoding))
        with part.path.open("rb") as stream:
            head = stream.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
        if head.startswith(b"PAR1"):
            return "parquet"
    if not head:
        raise UnreadableError("it is empty")
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UnreadableError("it is a workbook or an archive: save it as CSV, or unpack it")
    if b"\0" in head:
        raise UnreadableError("it is not Parquet, nor text in UTF-8: give its --encoding")
    return "json" if re.match(rb'\{\s*["}]|\[\s*[{\]]', head) else format_of(file.name) or "csv"


def _is_utf8(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8") as text:
            deque(iter(lambda: text.read(MAX_JSON_ROW), ""), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def _without_unusable(layout: Layout) -> Layout:
    """A pipeline cannot name a field with no name, one of two alike, or one like a variable."""
    counts = Counter(fold(heading.path) for heading in layout.headings)
    unusable = [name for name, count in counts.items() if count > 1 or "${" in name]
    if named := ", ".join(repr(name) for name in unusable if name):
        layout.doubts.append(f"These are left out, as no column could name them alone: {named}.")
    layout.headings = [h for h in layout.headings if fold(h.path) not in ("", *unusable)]
    if not layout.headings:
        raise UnreadableError("it has no columns")
    return layout


def _delimited(job: Job, part: Part) -> Layout:
    """The table is the rows of the commonest width. Its header is the first that is mostly full."""
    head = list(islice(text_lines(part.path, MAX_CSV_ROW), _LINES))
    tables = {mark: _table(mark, head) for mark in delimited.DELIMITERS}
    rows = max(
        tables.values(), key=lambda rows: (len(rows) if rows and rows[0][1:] else 0, _width(rows))
    )
    if not rows:
        raise UnreadableError("it has no rows, or a quote that is never closed")
    fullest = max(sum(map(bool, row)) for row in rows)
    while sum(map(bool, rows[0])) < min(fullest, max(2, fullest * 0.6)):
        del rows[0]
    names = rows[0]
    if not _is_data(names):
        return Layout(job.source, [Heading(name) for name in names])
    names = [f"field_{number}" for number in range(1, len(names) + 1)]
    doubt = "The file seems to have no header: name its `fields`, and its columns alike."
    return Layout(replace(job.source, fields=tuple(names)), list(map(Heading, names)), [doubt])


def _table(delimiter: str, head: list[tuple[int, str]]) -> list[list[str]]:
    dialect, rows = Dialect(delimiter), []
    try:
        for _, text in dialect.rows(head):
            if not text.strip('"').lower().startswith("sep=") and (values := dialect.split(text)):
                rows.append([(value or "").strip() for value in values])
    except UnreadableError:
        pass  # The last of these lines may end inside quotes.
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return [row for row in rows if len(row) == width]


def _width(rows: list[list[str]]) -> int:
    return len(rows[0]) if rows else 0


def _is_data(row: list[str]) -> bool:
    """A header may name years."""
    return any(_VALUE.fullmatch(cell) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in row)


def _json(job: Job, part: Part) -> Layout:
    if arrays := list(_arrays(_only_object(part.path))):
        job.source = replace(job.source, records=max(arrays)[1])
    rows = _json_rows(job, part)
    return Layout(job.source, list(_keys(rows, len(rows))))


def _only_object(path: Path) -> dict[str, Any]:
    """The object that is the whole file, if there is one."""
    with suppress(ValueError, RecursionError):
        is_small = path.stat().st_size <= MAX_JSON_DOCUMENT
        if is_small and isinstance(document := json.loads(path.read_bytes()), dict):
            return document
    return {}


def _json_rows(job: Job, part: Part) -> list[dict[str, Any]]:
    if not part.path.stat().st_size:
        return []
    as_lines(job, part)
    rows = []
    for _, text in islice(part.walk(), _JSON_ROWS):
        try:
            rows.append(json.loads(text))
        except ValueError, RecursionError:
            continue
    return [row for row in rows if isinstance(row, dict)]


def _arrays(document: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[int, str]]:
    """The length and the path of each array of objects."""
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _arrays(value, (*path, key))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield len(value), ".".join((*path, key))


def _keys(
    objects: list[dict[str, Any]], rows: int, path: tuple[str, ...] = ()
) -> Iterator[Heading]:
    """Objects are opened into dotted paths. Arrays stay JSON."""
    values: dict[str, list[Any]] = {}
    spelling: dict[str, str] = {}
    for each in objects:
        for key, value in each.items():
            values.setdefault(spelling.setdefault(fold(key), key), []).append(value)
    for key, found in values.items():
        given = [value for value in found if value is not None]
        kinds = set(map(type, given))
        can_open = kinds == {dict} and len(path) < _DEPTH and "." not in key
        if can_open and 0 < len(set().union(*given)) <= _MOST_KEYS:
            yield from _keys(given, rows, (*path, key))
        else:
            type_ = "string" if kinds <= {str, list, dict} else None
            yield Heading(".".join((*path, key)), type_, optional=len(found) < rows)


def _parquet(job: Job, part: Part) -> Layout:
    columns = parquet.describe(job, part.path).items()
    return Layout(job.source, [each for name, type_ in columns for each in _stored(name, type_)])


def _stored(path: str, type_: DuckDBPyType) -> Iterator[Heading]:
    if type_.id == "struct":
        for name, child in type_.children:
            yield from _stored(f"{path}.{name}", child)  # type: ignore[arg-type]
    elif type_.id == "decimal":
        yield Heading(path, str(type_).lower())
    elif type_.id.startswith("timestamp"):
        yield Heading(path, "timestamp")
    else:
        yield Heading(path, _PARQUET_TYPES.get(type_.id, "string"))
