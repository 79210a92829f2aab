"""JSON: an object a line, or one document that holds an array of rows."""

import codecs
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import duckdb
import msgspec

from retally.pipeline.types import exact_digits
from retally.sources.scans import (
    MAX_COLUMNS,
    MAX_JSON_DOCUMENT,
    MAX_JSON_NESTING,
    MAX_JSON_ROW,
    Job,
    Part,
    Scan,
    UnreadableError,
    ends_a_line,
    file_fault,
    fold,
    limited_lines,
    undecodable,
)

Steps = tuple[str, ...]
"""The keys and array positions that lead to a value."""
Keys = dict[Steps, dict[str, None]]
"""The keys that a file's rows have, in order, under each object that was looked at."""

_DOUBLE_DIGITS = 15
_SPACE = " \t\r\n\v\f"
_BETWEEN_VALUES = re.compile(r"\s*")
# An array of objects, or an object whose first line holds no more than its brace.
_DOCUMENT = re.compile(rb"\s*(?:\[\s*[{\]]|\{[ \t]*[\r\n])")


def plan(job: Job, parts: Sequence[Part]) -> Iterator[Scan]:
    ready = []
    for part in parts:
        with part.attempt():
            _prepare(job, part)
            ready.append(part)
    if ready:
        yield from _scan(job, ready, retry=True)


def _prepare(job: Job, part: Part) -> None:
    with part.path.open("rb") as stream:
        head = stream.read(4096)
    body = head.removeprefix(codecs.BOM_UTF8)
    is_document = job.source.records or _DOCUMENT.match(body)
    if is_document and body:
        part.walk = partial(_document_rows, part.path, job.source.records)
    else:
        part.walk = partial(_lines, part.path)
        if body and not ends_a_line(part.path):
            _check_last_line(part.path)
    if is_document or body != head or b"\r" in head.replace(b"\r\n", b"")[:-1]:
        _tidy(job, part)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            for number, line in limited_lines(stream, MAX_JSON_ROW):
                if text := line.strip(_SPACE):
                    yield number, text
    except UnicodeDecodeError:
        raise undecodable(path, "utf-8") from None


def _check_last_line(path: Path) -> None:
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - MAX_JSON_ROW, 0))
        tail = stream.read().removeprefix(codecs.BOM_UTF8)
    last = tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :]
    if last.strip() and len(last) < MAX_JSON_ROW and not _is_json(last):
        line = max(number for number, _ in _lines(path))
        raise UnreadableError(f"it is cut short: line {line} is not whole JSON")


def _is_json(text: str | bytes) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _tidy(job: Job, part: Part) -> None:
    """Writes the rows again, one a line. A line that is not JSON becomes a string."""
    target = job.spool()
    with target.open("w", encoding="utf-8") as tidy:
        for _, text in part.walk():
            line = text.replace("\n", " ").replace("\r", " ")
            tidy.write(f"{line}\n" if _is_json(line) else '""\n')
    part.path = target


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
    except (LookupError, ValueError, msgspec.ValidationError):
        raise UnreadableError(f"it has no array at `records: {records}`") from None
    return bytes(value).decode(), [bytes(row).decode() for row in rows]


def _scan(job: Job, parts: list[Part], *, retry: bool) -> Iterator[Scan]:
    try:
        keys = _survey(job, parts)
    except duckdb.Error as error:
        fault = file_fault(error)
        if len(parts) > 1:
            yield from _scan(job, parts[: len(parts) // 2], retry=retry)
            yield from _scan(job, parts[len(parts) // 2 :], retry=retry)
            return
        with parts[0].attempt():
            if not retry:
                raise UnreadableError(f"it is damaged: {fault}") from error
            _tidy(job, parts[0])
            yield from _scan(job, parts, retry=False)
        return
    places: dict[str, dict[Steps, None]] = defaultdict(dict)
    for part in parts:
        found = {each.name: _places(keys[part.index], each.paths) for each in job.inputs}
        for name, spellings in found.items():
            places[name] |= dict.fromkeys(spellings)
        part.outcome.ignored = _ignored(keys[part.index], found.values())
        if keys[part.index].get(()):
            part.missing = job.missing(name for name, spellings in found.items() if spellings)
    numbers = {each.name: exact_digits(each.type) for each in job.inputs}
    exact = {
        steps[-1]
        for name, digits in numbers.items()
        if digits and digits[0] > _DOUBLE_DIGITS
        for steps in places[name]
    }
    pointers = {name: list(map(_pointer, spellings)) for name, spellings in places.items()}
    yield Scan(
        format="json",
        parts=parts,
        options={
            "found": {name: each for name, each in pointers.items() if each},
            "pointers": list(dict.fromkeys(p for each in pointers.values() for p in each)),
            "exact": "|".join(re.escape(json.dumps(key, ensure_ascii=False)) for key in exact),
            "limit": MAX_JSON_ROW,
            "nesting": MAX_JSON_NESTING,
        },
    )


def _survey(job: Job, parts: list[Part]) -> dict[int, Keys]:
    """The keys of each file's rows, wherever an input may be."""
    keys: dict[int, Keys] = {part.index: defaultdict(dict) for part in parts}
    wanted = {fold(step) for each in job.inputs for p in each.paths for step in (p, *p.split("."))}
    paths = [tuple(path.split(".")) for each in job.inputs for path in each.paths]
    parents = {steps[:depth] for steps in paths for depth in range(len(steps))}
    folded = {tuple(map(fold, steps)) for steps in parents}
    looked: set[Steps] = set()
    # Another round is needed only if a file spells an object's name in its own way.
    while todo := sorted(parents - looked):
        looked |= parents
        pointers = list(map(_pointer, todo))
        result = job.run("survey_json", parts=parts, pointers=pointers, limit=MAX_JSON_ROW)
        while rows := result.fetchmany(1000):
            for position, lists in rows:
                part = parts[position]
                for parent, names in zip(todo, lists, strict=True):
                    with part.attempt():
                        _note_keys(keys[part.index][parent], names or [], wanted)
        parents |= {
            steps
            for each in keys.values()
            for parent, names in each.items()
            for steps in ((*parent, name) for name in names)
            if tuple(map(fold, steps)) in folded
        }
    return keys


def _note_keys(seen: dict[str, None], names: list[str], wanted: set[str]) -> None:
    if len(seen) <= MAX_COLUMNS:
        seen.update(dict.fromkeys(names))
    if len(seen) > MAX_COLUMNS:
        raise UnreadableError(f"it has more than {MAX_COLUMNS} columns, which is the limit")
    used = [name for name in map(fold, names) if name in wanted]
    if len(used) > len(set(used)):
        raise UnreadableError(f"a row has the key '{max(used, key=used.count)}' more than once")


def _places(keys: Keys, paths: Iterable[str], parent: Steps = ()) -> list[Steps]:
    """Every spelling of the paths that the file has. A key may itself hold dots."""
    found = []
    for path in paths:
        step, _, rest = path.partition(".")
        names = keys.get(parent) or ([step] if parent and step.isdigit() else [])
        for name in names:
            if fold(name) == fold(path):
                found.append((*parent, name))
            elif rest and fold(name) == fold(step):
                found += _places(keys, [rest], (*parent, name))
    return found


def _ignored(keys: Keys, found: Iterable[list[Steps]]) -> list[str]:
    used = {steps[: n + 1] for each in found for steps in each for n in range(len(steps))}
    return [
        ".".join((*parent, name))
        for parent, names in keys.items()
        for name in sorted(names)
        if (*parent, name) not in used
    ]


def _pointer(steps: Steps) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)
