"""The one way in which any store changes: read its ledger, decide, commit, and learn who won."""

import os
import random
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from msgspec.structs import replace

from retally.errors import DataError, ServiceError, TransientError
from retally.pipeline.buckets import utcnow
from retally.pipeline.plan import Store
from retally.warehouse.base import Commit, Delta, Warehouse
from retally.warehouse.ledger import Batch, Counts, Definition, Head, KnownFile, Ledger

MAX_RACES = 50
MAX_OUTAGES = 3
TIDY_EVERY = 24
"""Batches between clean-ups."""
KEPT_FOR = timedelta(days=7)
MAX_KEPT_BATCHES = 500

_MILLISECOND = timedelta(milliseconds=1)


class LostRace(TransientError):
    """Something that a step had read was changed before it could commit."""


@dataclass(frozen=True)
class Change:
    """What a step has decided."""

    head: Head
    delta: Delta | None = None
    read: tuple[tuple[Store, Head], ...] = ()
    """The heads of the other stores whose rows went into it."""
    files: tuple[KnownFile, ...] = ()
    rejects: str | None = None
    counts: Counts = field(default_factory=Counts)
    lateness: dict[str, int] = field(default_factory=dict)

    @property
    def came(self) -> int:
        return self.delta.came if self.delta else 0

    @property
    def left(self) -> int:
        return self.delta.left if self.delta else 0


type Decide = Callable[[Ledger], Change | None]


def step(
    warehouse: Warehouse, store: Store, decide: Decide, *, redefining: bool = False
) -> Change | None:
    """Commits what `decide` makes of the ledger, and asks it again if another writer came first."""
    races = outages = 0
    while True:
        try:
            ledger = ledger_of(warehouse, store, redefining=redefining)
            return _attempt(warehouse, store, ledger, decide)
        except TransientError as error:
            races += isinstance(error, LostRace)
            outages += not isinstance(error, LostRace)
            if races > MAX_RACES or outages > MAX_OUTAGES:
                raise
            warehouse.forget()
            time.sleep(random.uniform(0, 0.05 * races + outages))


def ledger_of(warehouse: Warehouse, store: Store, *, redefining: bool = False) -> Ledger:
    """The ledger of a store, which must be as the pipeline file defines it."""
    ledger = warehouse.ledger(store)
    if ledger is None:
        raise DataError(f"{store.name} does not exist yet: it must be run first")
    if not redefining and ledger.head.definition != Definition.of(store):
        raise DataError(f"{store.name} has changed in the pipeline file: it must be run first")
    return ledger


def commit_time(head: Head) -> datetime:
    """A time for the next batch: now, in whole milliseconds, and later than the last one's."""
    now = utcnow()
    now -= timedelta(microseconds=now.microsecond % 1000)
    return max(now, head.committed_at + _MILLISECOND) if head.committed_at else now


def confirm(warehouse: Warehouse, read: Iterable[tuple[Store, Head]]) -> None:
    """Heads only move on. If these have not, all that was read meanwhile was read as of them."""

    def rows_of(head: Head) -> object:
        return head.cursor, head.oldest, head.horizon

    for store, head in read:
        now = warehouse.ledger(store, fresh=True)
        if now is None or rows_of(now.head) != rows_of(head):
            raise LostRace(f"{store.name} changed while it was being read")


def _attempt(warehouse: Warehouse, store: Store, ledger: Ledger, decide: Decide) -> Change | None:
    before, attempt = ledger.head, os.urandom(8).hex()
    with warehouse.attempt(store, before.batch + 1, attempt):
        try:
            change = decide(ledger)
            if change is None or not _changes_anything(change, before):
                return change
            confirm(warehouse, change.read)
            commit = _commit(warehouse, store, ledger, change, attempt)
            warehouse.commit(commit)
        except (ServiceError, DataError) as error:
            # A statement can fail because another writer won, or win and lose its answer.
            after = warehouse.ledger(store, fresh=True)
            if after and (after.head.id, after.head.batch) == (before.id, before.batch):
                raise
            if not (after and any(batch.attempt == attempt for batch in after.batches)):
                raise LostRace(f"another run wrote to {store.name} first") from error
    if commit.head.batch % TIDY_EVERY == 0:
        warehouse.tidy(store, commit.head, oldest_batch=_oldest_batch(ledger))
    return change


def _changes_anything(change: Change, before: Head) -> bool:
    return bool(
        change.head != before or change.came or change.left or change.files or change.rejects
    )


def _commit(
    warehouse: Warehouse, store: Store, ledger: Ledger, change: Change, attempt: str
) -> Commit:
    before, delta = ledger.head, change.delta
    number, at = before.batch + 1, commit_time(change.head)
    oldest = before.oldest
    if change.left and not store.is_followed:
        oldest = number  # Nothing reads this delta, so it is not kept.
    elif number % TIDY_EVERY == 0:
        oldest = max(oldest, _oldest_needed(warehouse, store, ledger))
    head = replace(
        change.head,
        id=before.id or os.urandom(8).hex(),
        batch=number,
        committed_at=at,
        changed=number if change.came or change.left else before.changed,
        oldest=oldest,
        rows=change.head.rows + (delta.growth if delta else 0),
    )
    batch = Batch(
        number=number,
        attempt=attempt,
        committed_at=at,
        came=change.came,
        left=change.left,
        counts=change.counts,
        lateness=change.lateness,
        clock=before.clock,
    )
    batch = replace(batch, touched=delta.touched) if delta else batch
    return Commit(store, before, head, batch, delta, change.files, change.rejects)


def _oldest_batch(ledger: Ledger) -> int:
    """The first batch whose note is kept. Its predecessors' deltas go too."""
    recent = [b for b in ledger.batches[-MAX_KEPT_BATCHES:] if b.committed_at > utcnow() - KEPT_FOR]
    return recent[0].number if recent else ledger.head.batch + 1


def _oldest_needed(warehouse: Warehouse, store: Store, ledger: Ledger) -> int:
    """The lowest cursor of any follower, but one that has fallen too far behind must recompute."""
    ledgers = filter(None, map(warehouse.ledger, store.followers))
    cursors = [follower.head.cursors.get(store.name) for follower in ledgers]
    for state in filter(None, map(ledger.head.copies.get, store.copies)):
        cursors += [state.cursor, *state.unfinished.values()]
    needed = min((cursor.batch for cursor in cursors if cursor), default=ledger.head.changed)
    first_kept = _oldest_batch(ledger)
    forgotten = [b.number for b in ledger.batches if b.number < first_kept and (b.came or b.left)]
    return max([needed, *forgotten])
