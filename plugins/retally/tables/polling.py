"""Which times of a polled source a run reads: a trailing window, or all of them in pieces."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec.structs import replace

from retally.pipeline import spec
from retally.pipeline.buckets import Interval, Span, parse_time
from retally.warehouse.ledger import Poll

_PIECE = timedelta(days=30)


@dataclass(frozen=True)
class Window:
    interval: Interval
    then: Poll
    """The state once this window is committed."""
    is_sweep: bool = True

    @property
    def is_last(self) -> bool:
        return not _is_sweeping(self.then)

    def stopped_at(self, position: str, before: Poll) -> Window:
        """This window, if its reader left a part of it for the next piece."""
        then = replace(before, polled_at=self.then.polled_at, position=position)
        return Window(self.interval, then)


def next_window(
    source: spec.Polled, poll: Poll, now: datetime, first_time: Callable[[], datetime | None]
) -> Window:
    """`now` is when the run began, and `first_time` finds the oldest row that a sweep will meet."""
    wanted = history(source)
    is_due = not poll.swept_at or Span.parse(source.sweep).after(poll.swept_at) <= now
    if poll.polled_at and not is_due and not _is_sweeping(poll):
        trailing = Interval(Span.parse(source.lookback).before(poll.polled_at))
        return Window(trailing.intersect(wanted), replace(poll, polled_at=now), is_sweep=False)
    # While a sweep is under way, `polled_at` is when it began: rows may have come behind it since.
    began = poll.polled_at if _is_sweeping(poll) and poll.polled_at else now
    rest = Interval(poll.sweep_from).intersect(wanted)
    start = poll.sweep_from or first_time()
    if start is None or now - start <= _PIECE:
        return Window(rest, Poll(polled_at=began, swept_at=began))
    # Pieces lengthen with age, so that one stray row from long ago costs only a few more.
    end = start + max(_PIECE, (now - start) / 3)
    then = replace(poll, polled_at=began, sweep_from=end, position=None)
    return Window(Interval(rest.start, end), then)


def _is_sweeping(poll: Poll) -> bool:
    return bool(poll.sweep_from or poll.position)


def history(source: spec.Polled) -> Interval:
    return Interval(parse_time(source.since) if source.since else None)
