"""Delimited text. DuckDB reads a regular file where it lies; any other is first written tidily."""

import codecs
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from retally.pipeline.types import FLOATS, INTEGERS, is_numeric
from retally.sources.dialect import Dialect
from retally.sources.regularity import ANY, Regularity, regularity
from retally.sources.scans import (
    MAX_CSV_ROW,
    Job,
    Part,
    Presumption,
    Scan,
    UnreadableError,
    ends_a_line,
    fold,
    text_lines,
)

DELIMITERS = (",", ";", "\t", "|")
MAX_TITLE_LINES = 100
_DMS_ENVELOPE = ("op", "ar_h_change_seq")
_SMALL = 256 << 10
_LARGE = 8 << 20

_dialect = cache(Dialect)


class _Layout(Struct, frozen=True):
    delimiter: str
    names: tuple[str, ...]
    skip: int
    """How many lines come before the first row."""
    spaced: bool = False
    """A space follows each separator, and is not part of the value."""
    regularity: Regularity = Regularity.NONE
    tidied: bool = False
    """Each row has one more field, for its fault."""
    small: bool = False
    presumed: bool = False
    """Its regularity is that of its first rows."""


def plan(job: Job, parts: Sequence[Part], *, presume: bool = True) -> Iterator[Scan]:
    """A large file that begins plainly is presumed to stay so, and is proved while it is parsed."""
    groups: dict[_Layout, list[Part]] = defaultdict(list)
    known: dict[str, _Layout] = {}
    allowed = cache(partial(_allowed, job))
    for part in parts:
        with part.attempt():
            if not (layout := _find_layout(job, part, known)):
                continue
            part.walk = partial(_rows, part.path, layout)
            size, level = part.path.stat().st_size, Regularity.NONE
            if layout.skip <= 1 and not layout.spaced:
                prove = partial(_regularity, part, layout, allowed(layout.names))
                is_presumed = presume and size > _LARGE and prove(chunks=1) == Regularity.DIGITS
                level = Regularity.DIGITS if is_presumed else prove()
                layout = replace(layout, presumed=is_presumed)
            layout = replace(layout, regularity=level) if level else _tidy(job, part, layout)
            groups[replace(layout, small=size < _SMALL)].append(part)
    for layout, members in groups.items():
        yield _scan(job, layout, members)


def _regularity(
    part: Part, layout: _Layout, fields: tuple[bytes, ...], chunks: int | None = None
) -> Regularity:
    return regularity(part.path, layout.delimiter, fields, layout.skip == 1, chunks)


def _allowed(job: Job, names: tuple[str, ...]) -> tuple[bytes, ...]:
    """For each field, the bytes of ANY that a plain value of its type may hold."""
    found, allowed = job.match(names), [ANY] * len(names)
    for each in job.inputs:
        if each.name in found and is_numeric(each.type):
            own = b"" if each.type in INTEGERS else b".eE" if each.type in FLOATS else b"."
            allowed[found[each.name]] = min(allowed[found[each.name]], own, key=len)
    return tuple(allowed)


def _scan(job: Job, layout: _Layout, parts: list[Part]) -> Scan:
    found = job.match(layout.names)
    used, missing = set(found.values()), job.missing(found)
    unused = (name.strip() for position, name in enumerate(layout.names) if position not in used)
    ignored = list(filter(None, unused))
    for part in parts:
        part.missing, part.outcome.ignored = missing, list(ignored)

    def retry(part: Part) -> Iterator[Scan]:
        with part.attempt():
            yield _scan(job, _tidy(job, part, layout), [part])

    def is_as_presumed() -> bool:
        fields = _allowed(job, layout.names)
        with suppress(FileNotFoundError):
            return all(_regularity(part, layout, fields) == layout.regularity for part in parts)
        return False

    is_poolable = layout.small and layout.regularity >= Regularity.LINES and len(parts) > 1
    return Scan(
        format="csv",
        parts=parts,
        options={"layout": layout, "found": found, "limit": MAX_CSV_ROW},
        pool=_pool(job, layout, parts) if is_poolable else None,
        plain_digits=layout.regularity == Regularity.DIGITS,
        retry=None if layout.tidied else retry,
        presumption=Presumption(is_as_presumed, partial(plan, job, parts, presume=False))
        if layout.presumed
        else None,
    )


def _pool(job: Job, layout: _Layout, parts: list[Part]) -> Path:
    """Joins small files, ending each row with its file's number: DuckDB is slow to open one."""
    target = job.spool()
    with target.open("wb") as pool:
        for part in parts:
            with part.attempt():
                content = part.path.read_bytes().removeprefix(codecs.BOM_UTF8)
                if part.has_changed():  # What was proved of it may no longer be so.
                    continue
                if layout.skip:
                    content = content.partition(b"\n")[2]
                if rows := content.replace(b"\r", b"").rstrip(b"\n"):
                    end = f"{layout.delimiter}{part.index}\n".encode()
                    pool.write(rows.replace(b"\n", end) + end)
    return target


def _find_layout(job: Job, part: Part, known: dict[str, _Layout]) -> _Layout | None:
    """The separator and the columns, or None for a file with no text.

    `known` remembers first lines that are whole headers.
    """
    head: list[tuple[int, str]] = []
    size = 0
    for number, line in text_lines(part.path, MAX_CSV_ROW):
        if number == 1 and line in known:
            return known[line]
        if head or line.strip():
            head.append((number, line))
            size += len(line)
        if size > MAX_CSV_ROW or len(head) > MAX_TITLE_LINES:
            break
    if not head:
        part.is_empty = True
        return None
    if "\0" in head[0][1]:
        raise UnreadableError("it is not utf-8 text: set `encoding` or `format` on the source")
    candidates = _candidates(head, job.source.delimiter)
    if job.source.fields:
        return _name_fields(job, part, candidates)
    layout = _pick_header(job, candidates)
    if len(layout.names) > 1 and all(name.startswith(" ") for name in layout.names[1:]):
        _, first = next(_rows(part.path, layout), (0, ""))
        return replace(layout, spaced=first.count(f"{layout.delimiter} ") >= len(layout.names) - 1)
    if layout.skip == 1 and not job.missing(job.match(layout.names)):
        known[head[0][1]] = layout
    return layout


def _candidates(head: list[tuple[int, str]], delimiter: str | None) -> Iterator[list[_Layout]]:
    """For each of the first lines, what it would be as a header with each separator."""
    delimiters = (delimiter,) if delimiter else DELIMITERS
    for start, (number, line) in enumerate(head):
        bare = line.rstrip("\r\n").strip('"')
        if start == 0 and len(bare) == len("sep=;") and bare.lower().startswith("sep="):
            delimiters = (delimiter or bare[-1],)
            continue
        layouts = []
        for dialect in map(_dialect, delimiters):
            try:
                first, text = next(dialect.rows(head[start:]), (0, ""))
            except UnreadableError:
                continue
            if first == number and (values := dialect.split(text)):
                breaks = text.count("\n") + text.count("\r") - text.count("\r\n")
                names = tuple(value or "" for value in values)
                layouts.append(_Layout(dialect.delimiter, names, number + breaks))
        if layouts:
            yield layouts


def _pick_header(job: Job, candidates: Iterator[list[_Layout]]) -> _Layout:
    """The first line that names every needed column, or else the one that names the most."""
    wanted = {fold(path) for each in job.inputs for path in each.paths}

    def score(layout: _Layout) -> int:
        return len(wanted.intersection(map(fold, layout.names)))

    best = None
    for layouts in candidates:
        layout = max(layouts, key=score)
        if score(layout) > (score(best) if best else 0):
            best = layout
            if not job.missing(job.match(layout.names)):
                break
    if best is None:
        names = ", ".join(each.paths[0] for each in job.inputs if each.required)
        raise UnreadableError(
            f"no header names its columns ({names}): "
            "set `fields` if it has no header, or `delimiter` if its separator is unusual"
        )
    return best


def _name_fields(job: Job, part: Part, candidates: Iterator[list[_Layout]]) -> _Layout:
    """The layout of a file without a header, told by the widths of its first rows."""
    fields = tuple(job.source.fields or ())
    needed = {fold(path) for each in job.inputs if each.required for path in each.paths}
    optional = {fold(path) for each in job.inputs for path in each.paths} - needed
    forms = [fields]
    while len(forms[-1]) > 1 and fold(forms[-1][-1]) in optional:
        forms.append(forms[-1][:-1])
    rows = list(candidates)
    if part.is_load and rows:
        # A full load has I for its operation, if it has one at all.
        has_op = any(layout.names[0] == "I" for layout in rows[0])
        absent = [_DMS_ENVELOPE[1:]] if has_op else [_DMS_ENVELOPE[:1], _DMS_ENVELOPE]
        forms[1:1] = [tuple(name for name in fields if fold(name) not in each) for each in absent]
    for names in forms:
        for layout in (layout for layouts in rows for layout in layouts):
            if len(layout.names) == len(names):
                is_header = list(map(fold, layout.names)) == list(map(fold, names))
                skip = layout.skip if is_header and layout in rows[0] else 0
                return _Layout(layout.delimiter, names, skip)
    return _Layout(job.source.delimiter or DELIMITERS[0], fields, 0)


def _rows(path: Path, layout: _Layout) -> Iterator[tuple[int, str]]:
    return _dialect(layout.delimiter).rows(islice(text_lines(path, MAX_CSV_ROW), layout.skip, None))


def _tidy(job: Job, part: Part, layout: _Layout) -> _Layout:
    """Writes the rows again, each with the right number of fields and then its fault, if any."""
    dialect, width = _dialect(layout.delimiter), len(layout.names)
    old = layout.delimiter
    new = old if old in DELIMITERS else ","
    target, line, count = job.spool(), 0, width
    level, is_verbatim = Regularity.LINES, old == new and not layout.spaced
    is_plain = dialect.plain_row(width).fullmatch
    with target.open("w", encoding="utf-8", newline="") as tidy:
        for line, text in part.walk():  # noqa: B007
            if "\n" in text or "\r" in text:
                level = Regularity.WIDTH
            if is_verbatim and (is_plain(text) if '"' in text else text.count(old) == width - 1):
                count = width
                tidy.write(f"{text}{new}\n")
                continue
            values = dialect.split(text, spaced=layout.spaced)
            count = width if values is None else len(values)
            if values is None:
                values = [*[None] * width, "there is text after a closing quote"]
            elif count != width:
                values = [*[None] * width, f"expected {width} fields, found {count}"]
            else:
                values.append(None)
            tidy.write(new.join(map(_quoted, values)) + "\n")
    if count < width and not ends_a_line(part.path):
        raise UnreadableError(f"it is cut short: line {line} has {count} of {width} fields")
    part.path = target
    return _Layout(new, layout.names, 0, regularity=level, tidied=True)


def _quoted(value: str | None) -> str:
    return "" if value is None else '"' + value.replace('"', '""') + '"'
