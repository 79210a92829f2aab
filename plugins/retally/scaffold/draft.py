"""Decides what table a sample is, with its time and key, and a first rollup of it."""

import os
from dataclasses import dataclass, field, replace
from itertools import combinations, islice
from pathlib import Path

import duckdb
import msgspec

from retally.errors import DataError
from retally.pipeline.plan import PARTITION
from retally.pipeline.shape import Field, Shape
from retally.pipeline.spec import FileSource
from retally.pipeline.types import is_numeric, quote
from retally.scaffold import sample
from retally.scaffold.columns import TIME_WORDS, Column, choose_type, has_decimal_commas, survey
from retally.scaffold.layout import Heading, Layout
from retally.scaffold.names import has_word, is_identifier, name_for
from retally.sources.inputs import inputs
from retally.sources.listing import File
from retally.sources.scans import fold
from retally.warehouse.templates import render

_LOG_MARKS = {
    "oplog": {"op", "row_id"},
    "dms": {"op", "ar_h_change_seq"},
    "sqlserver": {"__$operation", "__$start_lsn", "__$seqval"},
}
_LOG_NAMES = ("op", "op_time", "op_rank", "valid_from", "valid_to")
_NOT_WHEN = r"birth\w*|dob|expir\w+|due|until|end|updated|modified"
_NOT_SUMMED = "year|month|week|day|hour|minute|time|lat|latitude|lon|lng|longitude|tz|status"
_MOST_GROUPS = 200
_KEYS_TRIED = 200


@dataclass(kw_only=True)
class Draft:
    name: str
    source: FileSource
    columns: list[Column]
    files: list[File]
    rows: int
    doubts: list[str]
    """What was guessed, for the user to check."""
    log: str | None = None
    time: Column | None = None
    key: list[Column] = field(default_factory=list)
    is_daily: bool = False
    rejects: bool = False

    @property
    def kind(self) -> str:
        return "changes" if self.log else "events" if self.time else "lookup"

    @property
    def groups(self) -> list[str]:
        """The two columns that look most like categories."""
        few = min(_MOST_GROUPS, max(self.rows - 1, 1))
        found = [
            column
            for column in self.columns
            if (column.type in ("string", "boolean") or is_identifier(column.name))
            and column.type not in ("date", "timestamp")
            and column not in self.key
            and 0 < column.different <= few
        ]
        found.sort(key=lambda c: (c.different == 1, c.rows < self.rows / 2, c.type != "string"))
        return [column.name for column in found[:2]]

    @property
    def measures(self) -> dict[str, str]:
        taken = {column.name for column in self.columns}
        measures = {name_for("row_count", "", taken): "count(*)"}
        numbers = [
            column
            for column in self.columns
            if is_numeric(column.type)
            and not (is_identifier(column.name) or has_word(column.name, _NOT_SUMMED))
            and all(len(each.greatest) < 12 for s, each in column.spellings.items() if s == "whole")
        ]
        for column in numbers[:2]:
            for function in ("sum", "avg"):
                name = name_for(f"{function}_{column.name}", "", {*taken, *measures})
                measures[name] = f"{function}({_in_sql(column.name)})"
        return measures


def draft_table(
    db: duckdb.DuckDBPyConnection,
    file: Path,
    layout: Layout,
    *,
    name: str,
    folder: Path,
    dates: str | None,
) -> Draft:
    """`folder` is where the pipeline will be."""
    log, headings = _log_of(layout.headings)
    columns = _name_columns(headings, log)
    pattern, files, rows = _read_as_text(db, file, layout.source, columns, log)
    survey(db, columns)
    commas = has_decimal_commas(columns)
    for column in columns:
        choose_type(db, column, commas=commas, dates=dates)
    nulls = sorted({word for c in columns if c.type != "string" for word in c.nulls})
    draft = Draft(
        name=name,
        source=layout.source,
        columns=columns,
        files=files,
        rows=rows,
        log=log,
        doubts=[*layout.doubts, *(column.doubt for column in columns if column.doubt)],
    )
    if also := [c.name for c in columns if c.type == "string" and set(c.nulls) & set(nulls)]:
        draft.doubts.append(f"The words in `nulls` are NULL in these too: {', '.join(also)}.")
    _choose_time_and_key(db, draft)
    if draft.kind == "lookup":  # Only its last file would count.
        pattern, draft.files = sample.escaped(file.name), files[:1]
    pattern = os.path.normpath(f"{sample.escaped(_path_to(file.parent, folder))}/{pattern}")
    draft.source = msgspec.structs.replace(
        layout.source, files=pattern, nulls=tuple(nulls), decimal="," if commas else "."
    )
    return draft


def _path_to(place: Path, start: Path) -> str:
    """Relative if they are near each other, so that the two can move together."""
    relative = os.path.relpath(place, start)
    return str(place) if relative.startswith("../..") else relative


def _log_of(headings: list[Heading]) -> tuple[str | None, list[Heading]]:
    """The change-log format whose envelope the fields have, if any, and the table's own fields."""
    paths = {fold(heading.path) for heading in headings}
    for top in ("", "payload."):
        after = f"{top}after."
        own = [h for h in headings if fold(h.path).startswith(after)]
        if own and {f"{top}op", f"{top}source.ts_ms"} <= paths:
            return "debezium", [replace(h, path=h.path[len(after) :], optional=False) for h in own]
    for log, marks in _LOG_MARKS.items():
        envelope = {fold(path) for each in inputs(Shape(fields=(), log=log)) for path in each.paths}
        own = [h for h in headings if fold(h.path) not in envelope and h.path[:3] != "__$"]
        if own and marks <= paths:
            return log, own
    return None, headings


def _name_columns(headings: list[Heading], log: str | None) -> list[Column]:
    taken, columns = {PARTITION, *(_LOG_NAMES if log else ())}, []
    for number, heading in enumerate(headings):
        taken.add(name := name_for(heading.path, "column", taken))
        columns.append(Column(name, heading, raw=f"text_{number}"))
    return columns


def _read_as_text(
    db: duckdb.DuckDBPyConnection,
    file: Path,
    source: FileSource,
    columns: list[Column],
    log: str | None,
) -> tuple[str, list[File], int]:
    """The pattern takes in the sample's series, unless some file of that has other columns."""
    fields = (
        Field(name=c.raw, type="string", source=c.heading.path, optional=c.heading.optional)
        for c in columns
    )
    shape = Shape(fields=tuple(fields), log=log)
    for pattern in ("*".join(map(sample.escaped, sample.series(file))), sample.escaped(file.name)):
        files = sample.matching(file, pattern)
        outcomes = sample.read_files(db, files, source, shape)
        if not any(outcome.problem for outcome in outcomes):
            break
    if not outcomes[0].rows:
        raise DataError("it has no rows to tell its types by")
    return pattern, files, sum(outcome.rows for outcome in outcomes)


def _choose_time_and_key(db: duckdb.DuckDBPyConnection, draft: Draft) -> None:
    full = [column for column in draft.columns if column.rows == draft.rows]
    full.sort(key=lambda column: (column.name != "id", not is_identifier(column.name)))
    if draft.log:
        draft.key = (full or draft.columns)[:1]
        draft.doubts.append(f"It is a change log, and '{draft.key[0].name}' is taken for its key.")
        return
    times = [
        c for c in draft.columns if c.type in ("timestamp", "date") and c.rows > draft.rows / 2
    ]
    if not times:
        draft.key = _first_unique(
            db, draft, [k for n in (1, 2, 3) for k in _tried(full, n)] + [full]
        )
        if not draft.key:
            raise DataError("it has no time, nor any columns that tell its rows apart")
        draft.doubts.append("No column holds times, so it is a lookup. See that its key is right.")
        return
    time = draft.time = min(times, key=_unlikeliness)
    draft.is_daily, time.type = time.type == "date", "timestamp"
    if others := ", ".join(column.name for column in times if column is not time):
        draft.doubts.append(f"Rows are timed by '{time.name}'. It could also be: {others}.")
    # Any other column that happens to be unique in the sample may not stay so.
    own = ("id", "uuid", "guid", "event_id", f"{draft.name.removesuffix('s')}_id")
    draft.key = _first_unique(db, draft, [[c, time] for c in full if c.name in own and c != time])


def _unlikeliness(column: Column) -> tuple[object, ...]:
    name = column.name
    return (
        has_word(name, _NOT_WHEN),
        -column.rows,
        column.type == "date",
        not has_word(name, TIME_WORDS),
    )


def _tried(columns: list[Column], size: int) -> list[list[Column]]:
    return [list(key) for key in islice(combinations(columns, size), _KEYS_TRIED // size**3)]


def _first_unique(
    db: duckdb.DuckDBPyConnection, draft: Draft, keys: list[list[Column]]
) -> list[Column]:
    for key in filter(None, keys):
        sql = render(
            "scaffold/is_key",
            "duckdb",
            columns=[column.raw for column in draft.columns],
            key=[column.raw for column in key],
        )
        if db.execute(sql).fetchall() == [(True,)]:
            return key
    return []


def _in_sql(name: str) -> str:
    """A name that Hive reserves, such as `order`, needs quotes."""
    from sqlglot.dialects.hive import Hive

    return quote(name, "hive") if name.upper() in Hive.Tokenizer.KEYWORDS else name
