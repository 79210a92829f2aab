"""Makes good a stalled attempt's writes, for a service in which the last write to land wins.

The rule: a copy is right for every key that has not changed since its cursor, nor since where any
unfinished attempt began. Each attempt sends all the other keys, with their present rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from retally.pipeline.buckets import parse_time, utcnow
from retally.warehouse.ledger import CopyState, Cursor

STALL_LIMIT = timedelta(hours=6)
"""An attempt that has not been heard of for this long is taken to be dead."""


def earliest(cursors: Iterable[Cursor | None]) -> Cursor | None:
    """None comes before any cursor, and also stands for cursors that cannot be compared."""
    listed = list(cursors)
    if len({cursor and cursor.id for cursor in listed}) > 1:
        return None
    return min(listed, key=lambda cursor: cursor.batch if cursor else 0)


@dataclass(frozen=True)
class Attempt:
    """One try at sending. Its methods say what follows the state that the ledger has `now`."""

    began: str
    since: Cursor | None
    before: CopyState
    """The state by which `since` was chosen."""

    def started(self, now: CopyState) -> CopyState:
        return replace(now, unfinished=now.unfinished | {self.began: self.since})

    def overlapped(self, now: CopyState) -> bool:
        """Whether another has ended meanwhile, so that either's writes may have landed last."""
        return now.ended != self.before.ended or self.began not in now.unfinished

    def finished(self, now: CopyState, sent: CopyState) -> CopyState:
        """`sent` has the layout, cursor and horizon of the rows that it sent."""
        cutoff = parse_time(self.began) - STALL_LIMIT
        dead = [at for at in self.before.unfinished if parse_time(at) < cutoff]
        ended = self._ended(now, *dead)
        cursor, horizon = sent.cursor, sent.horizon
        if self.overlapped(now):
            cursor = earliest([cursor, now.cursor if now.layout == sent.layout else None])
        if self.overlapped(now) or ended.unfinished:
            horizon = now.horizon  # Rows that another may bring back must not be dropped yet.
        return replace(ended, layout=sent.layout, cursor=cursor, horizon=horizon)

    def stopped(self, now: CopyState) -> CopyState:
        """It gave up, with no write still on its way."""
        return replace(self._ended(now), cursor=earliest([self.since, now.cursor]))

    def broke_off(self, now: CopyState) -> CopyState:
        """A write that got no answer may yet land, even if the attempt had been taken for dead."""
        renewed = {utcnow().isoformat(): self.since}
        return replace(now, unfinished=self._ended(now).unfinished | renewed)

    def _ended(self, now: CopyState, *others: str) -> CopyState:
        gone = {self.began, *others}
        unfinished = {at: since for at, since in now.unfinished.items() if at not in gone}
        return replace(now, unfinished=unfinished, ended=now.ended + 1)
