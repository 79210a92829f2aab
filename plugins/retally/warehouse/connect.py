"""Opens the warehouse that a pipeline names."""

from collections.abc import Iterator
from contextlib import contextmanager

from retally.clients.connections import Lookup
from retally.pipeline.plan import Pipeline
from retally.warehouse.base import Warehouse
from retally.warehouse.embedded import Embedded
from retally.warehouse.local import duckdb_errors


@contextmanager
def open_warehouse(
    pipeline: Pipeline, connections: Lookup, *, write: bool, brief: bool = False
) -> Iterator[Warehouse]:
    """`brief` promises SELECTs and nothing else, so that an engine can serve again."""
    with duckdb_errors():
        if pipeline.settings.warehouse:
            from retally.warehouse.hive import Hive

            with Hive(pipeline, connections(pipeline.settings.warehouse)) as hive:
                yield hive
        else:
            with Embedded(pipeline, write=write, brief=brief) as embedded:
                yield embedded
