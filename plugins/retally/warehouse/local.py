"""The worker's own DuckDB, which reads and checks rows for either engine."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from retally.errors import DataError, PipelineError, RetallyError, ServiceError, TransientError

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


@contextmanager
def duckdb_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        kind = next((k for k, causes in _KINDS.items() if isinstance(error, causes)), ServiceError)
        raise kind(str(error).split("\n\nLINE ")[0].strip()) from error
