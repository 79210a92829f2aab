"""Lands the examples' data as the clock goes on: calls every minute, and the rest every hour."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from retally import paths
from retally.demo.feeds import HOUR, hour_of
from retally.demo.landing import write_history, write_part

BACKLOG = 24 * HOUR


def arrivals(folder: Path, now: datetime) -> Iterator[datetime]:
    """Lands what has come since the last call, or in the last day, and yields after each file."""
    mark = folder / "landing" / ".until"
    start, now = hour_of(now) - BACKLOG, now.replace(second=0, microsecond=0)
    if mark.exists():
        start = max(start, datetime.fromisoformat(mark.read_text()))
    else:
        write_history(folder, start)
    while start < now:
        end = min(hour_of(start) + HOUR, now)
        write_part(folder, start, end)
        paths.write_private(mark, end.isoformat().encode())
        yield end
        start = end
