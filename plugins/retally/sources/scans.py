"""What the file formats have in common: each turns files into scans, which yield rows of text."""

import shutil
import tempfile
import unicodedata
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import duckdb
from msgspec import Struct

from retally.pipeline import spec
from retally.warehouse.templates import render

MAX_COLUMNS = 4096
MAX_CSV_ROW = 2 << 20
MAX_JSON_ROW = 16 << 20
MAX_JSON_DOCUMENT = 256 << 20
MAX_JSON_NESTING = 200
MAX_UNPACKED = 64 << 30
MAX_EXPANSION = 500
"""How many times its own size a gzip file may unpack to, once it is past EXPANSION_FLOOR."""
EXPANSION_FLOOR = 256 << 20
CHUNK = 1 << 20

_NOT_THE_FILE = (
    *(duckdb.OutOfMemoryException, duckdb.InterruptException, duckdb.FatalException),
    *(duckdb.InternalError, duckdb.BinderException, duckdb.ParserException),
    duckdb.CatalogException,
)

type Walk = Callable[[], Iterable[tuple[int, str]]]
"""Yields the first line's number and the text of each row of a file, in its scan's order."""


class UnreadableError(Exception):
    """A file cannot be read for certain."""


class Input(Struct, frozen=True):
    """A value that a scan takes from each row."""

    name: str
    """Its column in the scan."""
    paths: tuple[str, ...]
    """The headers or dotted paths under which it may be found."""
    type: str = "string"
    required: bool = False
    deletes_need: bool = True


@dataclass(slots=True)
class FileOutcome:
    rows: int = 0
    bad: int = 0
    skipped: int = 0
    ignored: list[str] = field(default_factory=list)
    problem: str | None = None
    """Why the whole file cannot be read. None of its rows are then kept or counted."""
    changed: bool = False
    """It changed or vanished after it was listed. None of its rows are kept or counted."""
    log_table: str | None = None


@dataclass(slots=True)
class Part:
    """One file on its way through the reader."""

    index: int
    name: str
    path: Path
    """Its content, unpacked and in UTF-8."""
    outcome: FileOutcome = field(default_factory=FileOutcome)
    missing: Sequence[Input] = ()
    walk: Walk = tuple
    is_load: bool = False
    """It is a DMS full load."""
    is_empty: bool = False
    has_changed: Callable[[], bool] = bool

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Makes a failure to read the file its problem, and nobody else's."""
        try:
            yield
        except UnreadableError as error:
            self.outcome.problem = str(error)
        except FileNotFoundError:
            self.outcome.changed = True


class Presumption(Struct, frozen=True):
    """What a scan takes for granted of its files."""

    holds: Callable[[], bool]
    otherwise: Callable[[], Iterable[Scan]]


class Scan(Struct, frozen=True, kw_only=True):
    """Files that one SELECT can read. It yields `_file`, `_fault` and each input."""

    format: str
    parts: list[Part]
    options: Mapping[str, object]
    """The parameters of the format's template."""
    types: Mapping[str, str] = {}
    """The inputs that come as something other than text."""
    pool: Path | None = None
    """One file that holds the rows of them all."""
    plain_digits: bool = False
    """No number holds anything that a cast would misread, but for too many decimal places."""
    retry: Callable[[Part], Iterable[Scan]] | None = None
    """A more careful way to read a file that this scan fails on."""
    presumption: Presumption | None = None


@dataclass
class Job:
    """One call of the reader."""

    db: duckdb.DuckDBPyConnection
    source: spec.FileSource
    inputs: Sequence[Input]
    folder: Path = field(default_factory=lambda: Path(tempfile.mkdtemp(prefix="retally-")))
    _spools: int = 0

    def __post_init__(self) -> None:
        # Rows that are rejected later are looked up in the unpacked files.
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def spool(self) -> Path:
        """A new path in the temporary folder."""
        self._spools += 1
        return self.folder / str(self._spools)

    def run(self, template: str, /, **parameters: object) -> duckdb.DuckDBPyConnection:
        return self.db.execute(render(f"read/{template}", "duckdb", **parameters))

    def match(self, names: Sequence[str]) -> dict[str, int]:
        """Where each input is among a file's column names."""
        if len(names) > MAX_COLUMNS:
            raise UnreadableError(f"it has more than {MAX_COLUMNS} columns, which is the limit")
        folded = [fold(name) for name in names]
        found = {}
        for wanted in self.inputs:
            if path := next((path for path in wanted.paths if fold(path) in folded), None):
                if folded.count(fold(path)) > 1:
                    raise UnreadableError(f"it has more than one column named '{path}'")
                found[wanted.name] = folded.index(fold(path))
        return found

    def missing(self, found: Iterable[str]) -> list[Input]:
        present = set(found)
        return [wanted for wanted in self.inputs if wanted.required and wanted.name not in present]


def file_fault(error: duckdb.Error) -> str:
    """What a failed scan says of its file. A failure that is not the file's is raised again."""
    message = str(error).splitlines()[0]
    is_ours = isinstance(error, _NOT_THE_FILE) or "No space left" in message
    if is_ours or "Too many open files" in message:
        raise error
    return message


def fold(name: str) -> str:
    """A column name without its case and surrounding spaces."""
    return unicodedata.normalize("NFC", name).strip().lstrip("\ufeff").casefold()


def text_lines(path: Path, limit: int, line_end: str = "") -> Iterator[tuple[int, str]]:
    """Each line with its number, without ever holding one that is past the limit."""
    try:
        with path.open(encoding="utf-8-sig", newline=line_end) as stream:
            for number, line in enumerate(iter(partial(stream.readline, limit + 1), ""), 1):
                if len(line) > limit:
                    raise too_long(number, limit)
                yield number, line
    except UnicodeDecodeError:
        raise undecodable(path, "utf-8") from None


def too_long(line: int, limit: int) -> UnreadableError:
    return UnreadableError(f"line {line}: the row is longer than the limit of {limit >> 20} MiB")


def undecodable(path: Path, encoding: str) -> UnreadableError:
    """The error for a file with bytes that are not in its encoding."""
    line = 1
    with path.open(encoding=encoding, errors="replace") as stream:
        while chunk := stream.read(CHUNK):
            before, found, _ = chunk.partition("\ufffd")
            line += before.count("\n")
            if found:
                break
    return UnreadableError(
        f"line {line} is not {encoding} text: set `encoding` on the source, such as cp1252"
    )


def ends_a_line(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(-1, 2)
        return stream.read() in (b"\r", b"\n")
