"""The sample and the files like it, which the pipeline's pattern will match."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

import duckdb

from retally.errors import DataError
from retally.pipeline.shape import Shape
from retally.pipeline.spec import FileSource
from retally.sources.listing import Fetcher, File, list_files
from retally.sources.reader import FileOutcome, read

MOST_FILES = 20
MOST_BYTES = 100 << 20
_EXTENSION = re.compile(r"(\.[A-Za-z]\w*)?(\.gz(ip)?)?$", re.IGNORECASE)


def series(file: Path) -> tuple[str, str]:
    """What comes before and after the part of a name that changes: `sales_` and `.csv.gz`."""
    stem = _EXTENSION.sub("", file.name, count=1)
    return re.split(r"\d", stem)[0], file.name.removeprefix(stem)


def escaped(path: str) -> str:
    return glob.escape(path).replace("${", "*{")  # A pipeline would take that for a variable.


def matching(file: Path, pattern: str) -> list[File]:
    """The sample first, then as many others that a pattern matches as can be read quickly."""
    found = list_files(f"{glob.escape(str(file.parent))}/{pattern}").files
    chosen = [each for each in found if each.name == file.name]
    if not chosen:
        raise DataError("a run would pass it over, as it is still changing or has a draft's name")
    size = 0
    for each in reversed(found):
        if each.name != file.name and len(chosen) < MOST_FILES:
            size += each.size
            chosen += [each] * (size <= MOST_BYTES)
    return chosen


def read_files(
    db: duckdb.DuckDBPyConnection, files: Sequence[File], source: FileSource, shape: Shape
) -> list[FileOutcome]:
    """Fills `incoming` and `bad`. The first file must be readable."""
    with Fetcher() as fetcher:
        outcomes = read(db, [fetcher.fetch(file) for file in files], source, shape).files
    if problem := outcomes[0].problem:
        raise DataError(problem)
    return outcomes
