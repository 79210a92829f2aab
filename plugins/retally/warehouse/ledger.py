"""What a store remembers, as JSON notes beside its rows. This is a stored format.

A field may be added, with a default. Any other change needs a new FORMAT, and a migration.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from retally.errors import PipelineError
from retally.pipeline.plan import Columns, Store
from retally.pipeline.spec import HiveLayout
from retally.warehouse.scope import Scope

FORMAT = 1


class Note(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something in the ledger."""

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


class Definition(Note, frozen=True, kw_only=True):
    settings: dict[str, Any]
    columns: Columns
    hive: HiveLayout | None = None

    @classmethod
    def of(cls, store: Store) -> Definition:
        return cls(settings=store.definition, columns=store.columns, hive=store.hive)


class Epoch(Note, frozen=True, kw_only=True):
    """The columns that rows were loaded with, up to and including a batch."""

    last_batch: int
    columns: Columns


class Cursor(Note, frozen=True, kw_only=True):
    """How far a follower has read a store."""

    id: str
    batch: int


class Held(Note, frozen=True, kw_only=True):
    file: str
    reason: str


class Poll(Note, frozen=True, kw_only=True):
    """How far a polled source has been read."""

    polled_at: datetime | None = None
    swept_at: datetime | None = None
    sweep_from: datetime | None = None
    """Where an unfinished sweep goes on."""
    position: str | None = None
    """Likewise, in its reader's terms, if its pieces are not of time."""


class LogMarks(Note, frozen=True, kw_only=True):
    """What a change log has ever held that its replay must allow for."""

    table: str | None = None
    truncated_at: tuple[int, str] | None = None
    placeholders: bool = False


class CopyState(Note, frozen=True, kw_only=True):
    """How far a published copy has come."""

    layout: str = ""
    """A digest of its settings and columns, when it was last sent."""
    cursor: Cursor | None = None
    horizon: datetime | None = None
    """It has been rid of the rows before this."""
    unfinished: dict[str, Cursor | None] = {}
    """Where each attempt that may yet write began, by the time at which it did."""
    ended: int = 0
    """How many such attempts have ended, by which each can tell that it overlapped another."""


class Head(Note, frozen=True, kw_only=True):
    """A store's present state. Each commit replaces it."""

    format: int
    definition: Definition
    id: str = ""
    """Random, so that a cursor into a store that was made again does not pass for a valid one."""
    batch: int = 0
    committed_at: datetime | None = None
    """Whole milliseconds, strictly rising."""
    changed: int = 0
    """The last batch that changed rows."""
    oldest: int = 0
    """The lowest cursor from which the delta can still be read."""
    rows: int = 0
    filled: bool = False
    """Whether the rows have been worked out, or loaded, at least once."""
    epochs: tuple[Epoch, ...] = ()
    cursors: dict[str, Cursor] = {}
    copies: dict[str, CopyState] = {}
    clock: datetime | None = None
    held: tuple[Held, ...] = ()
    backlog: bool = False
    """Whether rows are known to be on their way, here or upstream."""
    poll: Poll = Poll()
    log: LogMarks = LogMarks()
    lookup_pattern: str | None = None
    snapshot_table: str | None = None
    expiry: datetime | None = None
    """The clock less `keep`, when the horizon last moved."""
    horizon: datetime | None = None
    """No row older than this is taken in."""
    dropped: datetime | None = None
    """Rows older than this are gone."""
    frozen: datetime | None = None
    """A rollup's input no longer has the rows before this."""
    closed: datetime | None = None
    """Buckets that start before this are closed."""

    @property
    def provisional(self) -> bool:
        return bool(self.held) or self.backlog

    @property
    def cursor(self) -> Cursor:
        """The cursor of a follower that has read everything."""
        return Cursor(id=self.id, batch=self.changed)

    @property
    def physical_columns(self) -> Columns:
        """A column that left the pipeline file is still stored."""
        earlier = {name: type_ for epoch in self.epochs for name, type_ in epoch.columns.items()}
        return earlier | self.definition.columns


class Counts(Note, frozen=True, kw_only=True):
    loaded: int = 0
    duplicate: int = 0
    skipped: int = 0
    rejected: int = 0


class Batch(Note, frozen=True, kw_only=True):
    """One commit. These are kept for a bounded time."""

    number: int
    attempt: str
    committed_at: datetime
    came: int = 0
    left: int = 0
    touched: Scope = Scope()
    counts: Counts = Counts()
    lateness: dict[str, int] = {}
    """Rows by how far they were behind the clock."""
    clock: datetime | None = None
    """The table's clock before it."""


class KnownFile(Note, frozen=True, kw_only=True):
    """What a file held when it was last read. These are kept for ever."""

    name: str
    fingerprint: str
    digest: str
    size: int = 0
    rows: int = 0
    snapshot: bool = False
    withdraws: str | None = None
    """The content whose rows left when this came."""


@dataclass(frozen=True)
class Ledger:
    head: Head
    batches: tuple[Batch, ...]
    """Oldest first."""
    _files: tuple[str, ...]

    @classmethod
    def decode(cls, notes: Iterable[tuple[Any, ...]]) -> Ledger | None:
        """From rows of slot, batch and note."""
        slots: dict[str, list[str]] = {"head": [], "batch": [], "files": []}
        for slot, _, note in sorted(notes):
            slots.setdefault(slot, []).append(note)
        if not slots["head"]:
            return None
        head = slots["head"][-1]  # First runs that race leave several, of batch 0.
        if (found := msgspec.json.decode(head)["format"]) > FORMAT:
            raise PipelineError(f"a later Retally stored this table (format {found}); upgrade")
        batches = tuple(map(msgspec.json.Decoder(Batch).decode, slots["batch"]))
        return cls(msgspec.json.decode(head, type=Head), batches, tuple(slots["files"]))

    def files(self) -> list[KnownFile]:
        """In the order in which they were read."""
        decode = msgspec.json.Decoder(list[KnownFile]).decode
        return [file for note in self._files for file in decode(note)]
