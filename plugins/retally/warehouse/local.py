"""The worker's own DuckDB, which reads and checks rows for either engine."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import batched
from pathlib import Path

import duckdb
import msgspec

from retally.errors import DataError, PipelineError, RetallyError, ServiceError, TransientError
from retally.pipeline.plan import Columns
from retally.warehouse.templates import render

_LOAD_MB = 512
_LOAD_MB_A_CORE = 128
_FRUGAL = {"threads": "1", "memory_limit": "16MB"}
_FRUGAL_GROUP_ROWS = 8_192

_KINDS: dict[type[RetallyError], tuple[type[duckdb.Error], ...]] = {
    DataError: (duckdb.DataError, duckdb.InvalidInputException),
    PipelineError: (duckdb.ProgrammingError, duckdb.PermissionException),
    TransientError: (duckdb.IOException, duckdb.TransactionException),
}


@contextmanager
def local_engine() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """An in-memory database, and the folder that it spills into."""
    with tempfile.TemporaryDirectory(prefix="retally-") as folder:
        settings = {"autoinstall_known_extensions": "false", "temp_directory": f"{folder}/spill"}
        with closing(duckdb.connect(config=dict(settings))) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield connection, Path(folder)


def spool(file: Path, columns: Columns, rows: Iterable[Sequence[object]]) -> str:
    """Writes Python rows to a file, a page at a time, and gives a local SELECT of them."""
    encoder = msgspec.json.Encoder()
    with file.open("wb") as stream:
        for page in pages(rows):
            stream.write(encoder.encode_lines([dict(zip(columns, r, strict=True)) for r in page]))
    return render("select_spooled", "duckdb", file=str(file), columns=columns)


def pages[T](rows: Iterable[T], size: int = 10_000) -> Iterator[tuple[T, ...]]:
    return batched(rows, size, strict=False)


@contextmanager
def spilling(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Bounds the memory of a load, all of whose statements can spill. A percentile cannot.

    DuckDB's own settings tell of a container's share, where Python would see the whole machine.
    """
    [(cores, allowed)] = connection.execute(render("select_resources", "duckdb")).fetchall()
    limit = min(allowed, (_LOAD_MB + _LOAD_MB_A_CORE * cores) * 10**6)
    with _settings(connection, {"memory_limit": f"{limit}B"}):
        yield


def write_frugally(connection: duckdb.DuckDBPyConnection, select: str, file: Path) -> None:
    """Writes Parquet in memory that does not grow with the rows.

    DuckDB fills all that it may, so it is given more only for rows too wide for a little.
    """
    sql = render(
        "export_parquet", "duckdb", rows=select, file=str(file), group_rows=_FRUGAL_GROUP_ROWS
    )
    try:
        with _settings(connection, _FRUGAL):
            connection.execute(sql)
    except duckdb.OutOfMemoryException:
        connection.execute(sql)


@contextmanager
def _settings(connection: duckdb.DuckDBPyConnection, values: dict[str, str]) -> Iterator[None]:
    try:
        for name, value in values.items():
            connection.execute(f"SET {name} = '{value}'")
        yield
    finally:
        with suppress(duckdb.Error):  # After a fatal error, that error says more.
            connection.execute("; ".join(f"RESET {name}" for name in values))


@contextmanager
def duckdb_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        kind = next((k for k, causes in _KINDS.items() if isinstance(error, causes)), ServiceError)
        raise kind(str(error).split("\n\nLINE ")[0].strip()) from error
