"""What publishing asks of a service."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from pathlib import Path

from duckdb import DuckDBPyConnection

from retally.clients.connections import Lookup
from retally.pipeline import spec
from retally.pipeline.plan import Copy, Pipeline
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Cursor


@dataclass(frozen=True)
class Shipment:
    """Rows for a copy, read as of one batch. The warehouse is not locked while they are sent."""

    db: DuckDBPyConnection
    folder: Path
    """For scratch files."""
    rows: str
    """A SELECT for `db`, of the relation's columns and `_sign`.

    The copy must have the rows with 1. Those with -1 are every other version that it may hold,
    several of a key perhaps, and are to go unless one with 1 takes their place.
    """
    since: Cursor | None
    """None if `rows` are all of the table: any other row that Retally wrote must then go."""
    cursor: Cursor
    stamp: datetime
    """When the batch was committed: whole milliseconds, and later than any earlier batch's."""


class Publisher(ABC):
    overwrites_blindly = False
    """Whether a stalled attempt's writes could land over newer ones, and so must be made good."""

    @abstractmethod
    def prepare(self, recorded: Cursor | None) -> Cursor | None:
        """Makes or adapts the outside table, and says how far it has come.

        `recorded` is the ledger's view, and is None if the copy's settings or columns changed.
        A table that Retally did not make is refused, unless the target says `adopt`.
        """

    @abstractmethod
    def send(self, shipment: Shipment) -> None:
        """Applies a shipment, so that a repeated or overtaken attempt does no harm."""

    @abstractmethod
    def compare(self, shipment: Shipment) -> str:
        """Given all rows, a SELECT for `db` of `_sign` and any columns that show the differences.

        A row with -1 is in the copy but should not be, and one with 1 is missing from it.
        """

    def finish(self, warehouse: Warehouse) -> None:  # noqa: B027
        """Makes whatever the copy needs in the warehouse."""


def open_publisher(
    pipeline: Pipeline, copy: Copy, connections: Lookup
) -> AbstractContextManager[Publisher]:
    module = import_module(f"retally.publish.{spec.tag_of(copy.target)}")
    opened: AbstractContextManager[Publisher] = module.open_publisher(
        pipeline, copy, connections(copy.target.connection)
    )
    return opened
