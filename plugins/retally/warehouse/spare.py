"""Engines that are kept between queries. Starting one takes longer than reading a small rollup."""

import atexit
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from duckdb import DuckDBPyConnection

from retally.pipeline.types import quote
from retally.warehouse.local import local_engine

type Engine = tuple[DuckDBPyConnection, Path]

_idle: list[tuple[Engine, ExitStack]] = []


@contextmanager
def spare_engine() -> Iterator[Engine]:
    """For work that leaves nothing behind but attached files. One that fails is not kept."""
    try:
        engine, closing = _idle.pop()
    except IndexError:
        closing = ExitStack()
        engine = closing.enter_context(local_engine())
    with closing:
        yield engine
        _detach(engine[0])
        _idle.append((engine, closing.pop_all()))


def _detach(connection: DuckDBPyConnection) -> None:
    """An idle engine that held a file would keep a load out of it."""
    attached = "SELECT database_name FROM duckdb_databases() WHERE path IS NOT NULL"
    for (name,) in connection.execute(f"USE memory; {attached}").fetchall():
        connection.execute(f"DETACH {quote(name, 'duckdb')}")


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop()[1].close()
