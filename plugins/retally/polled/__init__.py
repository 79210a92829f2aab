"""Readers of the tables that are polled. Each service is one module, with an `open_reader`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module

from retally.clients.connections import Lookup
from retally.pipeline import spec
from retally.pipeline.buckets import Interval
from retally.pipeline.shape import Shape


@dataclass(frozen=True)
class Pages:
    """Rows as the source has them, under its own names for their columns."""

    columns: Sequence[str]
    pages: Iterator[Sequence[Sequence[object]]]
    shape: Shape | None = None
    """How to read them, if the reader has had times sent in a form of its own choosing."""


class Reader(ABC):
    stopped_at: str | None = None
    """Where to go on, if the pages of the last `sweep` ended early."""

    @abstractmethod
    def read(self, interval: Interval) -> Pages:
        """At least the rows whose time lies in `interval`; if it has no start, the untimed too."""

    def sweep(self, interval: Interval, position: str | None) -> Pages:
        """As `read`, but it may take one piece of the source, from where the last one stopped."""
        return self.read(interval)

    def first_time(self) -> datetime | None:
        """Where a sweep's pieces begin. Without it, a sweep is one piece."""
        return None


def open_reader(
    source: spec.Connected, shape: Shape, connections: Lookup
) -> AbstractContextManager[Reader]:
    module = import_module(f"retally.polled.{spec.tag_of(source)}")
    opened: AbstractContextManager[Reader] = module.open_reader(
        source, shape, connections(source.connection)
    )
    return opened
