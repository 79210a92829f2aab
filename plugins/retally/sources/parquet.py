"""Parquet. Numbers and times are checked as they are; anything else is checked as its text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import cast

import duckdb
from duckdb.sqltypes import DuckDBPyType

from retally.pipeline.types import FLOATS, INTEGERS, literal
from retally.sources.scans import Input, Job, Part, Scan, UnreadableError, file_fault, fold

_WHOLE = {*("tinyint", "smallint", "integer", "bigint")}
_WHOLE |= {f"u{name}" for name in _WHOLE}
_PAGE = 10_000


def plan(job: Job, parts: Sequence[Part]) -> Iterator[Scan]:
    for members in _by_schema(job, list(parts)):
        try:
            top = describe(job, members[0].path)
            columns = dict(_columns(top, job))
            names = [".".join(map(str, steps)) for steps in columns]
            found = {name: list(columns)[i] for name, i in job.match(names).items()}
        except UnreadableError as error:
            for part in members:
                part.outcome.problem = str(error)
            continue
        used = {steps[0] for steps in found.values()}
        for part in members:
            part.missing = job.missing(found)
            part.outcome.ignored = [name for name in top if name not in used]
            part.walk = partial(_rows, job, part.path)
        stored = {name: columns[steps] for name, steps in found.items()}
        types = {
            each.name: kind
            for each in job.inputs
            if each.name in stored and (kind := _native(stored[each.name], each))
        }
        options = {"found": found, "stored": {name: type_.id for name, type_ in stored.items()}}
        # A column named file_index hides the one by which DuckDB tells files apart.
        is_hidden = "file_index" in map(fold, top)
        for group in [[part] for part in members] if is_hidden else [members]:
            yield Scan(format="parquet", parts=group, options=options, types=types)


def _by_schema(job: Job, parts: list[Part]) -> list[list[Part]]:
    """The readable files in groups with one schema. DuckDB would cast each to the first's."""
    try:
        schemas = dict(job.run("describe_parquet", parts=parts).fetchall())
    except duckdb.Error as error:
        fault = file_fault(error)
        if len(parts) == 1:
            parts[0].outcome.problem = f"it is cut short or is not Parquet: {fault}"
            return []
        half = len(parts) // 2
        return _by_schema(job, parts[:half]) + _by_schema(job, parts[half:])
    groups = defaultdict(list)
    for part in parts:
        groups[schemas[str(part.path)]].append(part)
    return list(groups.values())


def describe(job: Job, path: Path) -> dict[str, DuckDBPyType]:
    try:
        described = job.db.sql(f"FROM {_table(path)}")
        return dict(zip(described.columns, described.types, strict=True))
    except duckdb.Error as error:
        raise _damaged(error) from error


def _columns(
    top: dict[str, DuckDBPyType], job: Job
) -> Iterator[tuple[tuple[str | int, ...], DuckDBPyType]]:
    """The file's columns, and the values inside them that dotted paths lead to."""
    paths = [fold(path) for each in job.inputs for path in each.paths]
    todo: list[tuple[tuple[str | int, ...], DuckDBPyType]] = [
        ((n,), type_) for n, type_ in top.items()
    ]
    for steps, type_ in todo:
        yield steps, type_
        prefix = fold(".".join(map(str, steps))) + "."
        inner = {path[len(prefix) :].split(".")[0] for path in paths if path.startswith(prefix)}
        if inner and type_.id in ("struct", "list"):
            children = cast("list[tuple[str, DuckDBPyType]]", type_.children)
            if type_.id == "struct":
                todo += [((*steps, name), child) for name, child in children]
            else:
                todo += [((*steps, int(i)), children[0][1]) for i in inner if i.isdecimal()]


def _native(stored: DuckDBPyType, wanted: Input) -> str | None:
    """The kind of a stored value that needs no parsing to become the wanted type."""
    if wanted.type in ("timestamp", "date") and stored.id.startswith(("timestamp", "date")):
        return "instant" if stored.id == "timestamp with time zone" else "local"
    if wanted.name == "_in_seq":
        return None
    fits = (
        (stored.id in _WHOLE and wanted.type in (*INTEGERS, *FLOATS))
        or (stored.id == "double" and wanted.type in FLOATS)
        or (str(stored).lower() == wanted.type)
    )
    return "number" if fits else None


def _damaged(error: duckdb.Error) -> UnreadableError:
    return UnreadableError(f"it is damaged: {file_fault(error)}")


def _table(path: Path) -> str:
    return f"read_parquet({literal(str(path), 'duckdb')}, hive_partitioning = false)"


def _rows(job: Job, path: Path) -> Iterator[tuple[int, str]]:
    """Each row as JSON. Its position stands for its line."""
    try:
        with job.db.cursor() as cursor:
            cursor.execute("SET TimeZone = 'UTC'")
            cursor.execute(f"SELECT to_json(_record) FROM {_table(path)} AS _record")
            pages = iter(partial(cursor.fetchmany, _PAGE), [])
            yield from enumerate((text for page in pages for (text,) in page), 1)
    except duckdb.Error as error:
        raise _damaged(error) from error
