"""Reads files, or a store's rows, into checked and typed temporary tables.

`incoming` gets the good rows: the shape's fields, `_file`, and `_row`, which counts a file's rows
from 1. A change log's also have `_op`, `_op_time`, `_seq` and `_subseq`. `bad` gets the others:
`_file`, `line`, `reason` and `text`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import PurePosixPath

import duckdb
from msgspec.structs import replace

from retally.pipeline import spec
from retally.pipeline.shape import PLACEHOLDER, Shape
from retally.pipeline.types import exact_digits
from retally.sources.incoming import Incoming
from retally.sources.inputs import inputs, log_format
from retally.sources.listing import LocalFile
from retally.sources.scans import FileOutcome, Job, Part, Scan, file_fault, fold
from retally.sources.unpack import unpack
from retally.sources.values import write_lines

__all__ = ["SNAPSHOT_SEQ", "FileOutcome", "Incoming", "read", "read_rows"]

SNAPSHOT_SEQ = -9223372036854775807
"""The `_seq` of rows that rank below every operation."""

_FORMATS = {"csv": "delimited", "json": "json_files", "parquet": "parquet"}


def read(
    db: duckdb.DuckDBPyConnection,
    files: Sequence[LocalFile],
    source: spec.FileSource,
    shape: Shape,
    *,
    snapshot: bool = False,
) -> Incoming:
    """Reads files. Whatever is wrong with one is told in its outcome, and is never raised."""
    reading = _Reading(db, source, shape, snapshot)
    parts = []
    for index, each in enumerate(files):
        name = each.file.name
        is_load = reading.log == "dms" and PurePosixPath(name).name.startswith("LOAD")
        parts.append(Part(index, name, each.local, is_load=is_load, has_changed=each.changed))
        parts[-1].outcome.changed = not each.digest
    return reading.load(parts)


def read_rows(
    db: duckdb.DuckDBPyConnection,
    columns: Sequence[str],
    pages: Iterable[Sequence[Sequence[object]]],
    shape: Shape,
    *,
    snapshot: bool = False,
) -> Incoming:
    """Reads Python values as if they were one file, with a line a row."""
    # The store has the column, so a path into it that none of these rows has is only NULL.
    names = set(map(fold, columns))
    lenient = (
        replace(f, optional=True) if fold(f.source.partition(".")[0]) in names else f
        for f in shape.fields
    )
    shape = replace(shape, fields=tuple(lenient))
    reading = _Reading(db, spec.FileSource(files="", format="json"), shape, snapshot)
    path = reading.job.spool()
    dated = write_lines(path, columns, pages, shape)
    # A `format` describes text and numbers, not a value that the store has already typed.
    fields = (replace(f, format=None) if fold(f.source) in dated else f for f in shape.fields)
    reading.shape = replace(shape, fields=tuple(fields))
    return reading.load([Part(0, "", path)])


class _Reading:
    def __init__(
        self, db: duckdb.DuckDBPyConnection, source: spec.FileSource, shape: Shape, snapshot: bool
    ) -> None:
        self.shape = shape
        self.log = "snapshot" if snapshot and shape.log else log_format(shape)
        wanted = inputs(replace(shape, log=None) if snapshot else shape)
        self.job = Job(db, source, wanted)

    def load(self, parts: list[Part]) -> Incoming:
        job = self.job
        by_format = defaultdict(list)
        for part in parts:
            if not part.outcome.changed:
                with part.attempt():
                    by_format[unpack(job, part)].append(part)
        job.run("create_tables", shape=self.shape, log=self.log)
        with self._catching_overflows():
            for kind, members in by_format.items():
                module = import_module(f"retally.sources.{_FORMATS[kind]}")
                for scan in module.plan(job, members):
                    self._insert(scan)
        return self._finish(parts)

    @contextmanager
    def _catching_overflows(self) -> Iterator[None]:
        """Expressions call error(), which TRY refuses to catch, so a failing cast stands in."""
        self.job.db.execute("CREATE OR REPLACE TEMP MACRO error(text) AS CAST(text AS tinyint)")
        try:
            yield
        finally:
            self.job.db.execute("DROP MACRO temp.error")

    def _insert(self, scan: Scan) -> None:
        """Adds a scan's rows to `incoming`: quickly if they are all usual, else thoroughly."""
        if presumption := scan.presumption:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(1) as beside:
                proof = beside.submit(presumption.holds)
                failure = self._parse(scan, quick=True)
            if not proof.result():
                self.job.run("discard_files", files=[part.index for part in scan.parts])
                for proven in presumption.otherwise():
                    self._insert(proven)
                return
        else:
            failure = self._parse(scan, quick=True)
        if failure:
            self.job.run("define_macros")
            self._insert_thoroughly(scan)

    def _insert_thoroughly(self, scan: Scan) -> None:
        """If even this fails, the file at fault is searched for."""
        if not (failure := self._parse(scan, quick=False)):
            return
        if half := len(scan.parts) // 2:
            self._insert_thoroughly(replace(scan, parts=scan.parts[:half], pool=None))
            self._insert_thoroughly(replace(scan, parts=scan.parts[half:], pool=None))
        elif scan.retry:
            for careful in scan.retry(scan.parts[0]):
                self._insert_thoroughly(careful)
        else:
            scan.parts[0].outcome.problem = f"it is damaged: {failure}"

    def _parse(self, scan: Scan, *, quick: bool) -> str | None:
        """Inserts all of a scan's rows, or none of them and returns why."""
        try:
            self.job.run(
                "parse_rows",
                scan=scan,
                quick=quick,
                inputs=self.job.inputs,
                shape=self.shape,
                source=self.job.source,
                log=self.log,
                lowest=SNAPSHOT_SEQ,
                placeholder=PLACEHOLDER,
                exact_digits=exact_digits,
            )
        except duckdb.Error as error:
            return file_fault(error)
        return None

    def _finish(self, parts: list[Part]) -> Incoming:
        """Counts and numbers each file's rows, and takes out those that are not good."""
        summary = self.job.run("count_rows", log=self.log).fetchall()
        starts, values_needed, any_bad = [0] * len(parts), set(), False
        for index, start, rows, bad, skipped, needs_values, *tables in summary:
            outcome = parts[index].outcome
            starts[index], outcome.rows, outcome.skipped = start, rows - skipped, skipped
            any_bad |= bad > 0
            if needs_values:
                values_needed.add(index)
            if self.shape.log_table:
                continue
            if tables[0] == tables[1]:
                outcome.log_table = tables[0]
            else:
                outcome.problem = f"it mixes tables ({', '.join(tables)}): set `log_table` to one"
        for part in parts:
            self._check_columns(part, needs_values=part.index in values_needed)
        self.job.run("number_rows", starts=starts, log=self.log)
        incoming = Incoming(self.job, parts)
        incoming.discard(parts)
        if any_bad:
            incoming.reject(
                "SELECT _file, _row, _reason AS reason FROM incoming WHERE _reason > ''"
            )
        self.job.run("drop_checks", any_skipped=any(part.outcome.skipped for part in parts))
        return incoming

    def _check_columns(self, part: Part, *, needs_values: bool) -> None:
        needs_all = needs_values or self.log is None
        missing = [each.paths[0] for each in part.missing if needs_all or each.deletes_need]
        if missing and not part.outcome.problem:
            names = ", ".join(f"'{name}'" for name in missing)
            part.outcome.problem = (
                f"it has no column {names}: name the file's own with `from`, or set `optional`"
            )
        if part.is_empty and part.name and not (self.shape.time or self.log):
            # A failed export must not empty a lookup. A header with no rows does.
            part.outcome.problem = "it is empty, without even a header"
        if self.log == "debezium":
            inside = (name.rpartition("after.") for name in part.outcome.ignored)
            columns = (
                name for before, after, name in inside if after and before in ("", "payload.")
            )
            part.outcome.ignored = list(dict.fromkeys(columns))
