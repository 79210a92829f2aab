"""Copies the examples to a folder that can be written to, and lands files for them there."""

import csv
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from itertools import chain
from pathlib import Path

import msgspec

from retally import paths
from retally.demo import feeds
from retally.demo.calls import geography, write_calls
from retally.demo.feeds import HOUR, Record, hour_of
from retally.sources.listing import SETTLE_SECONDS

FED_EXAMPLES = ("cdr", "drive_stats", "truck_mileage", "user_activity", "tenant_billing")
"""The examples that read only these files, and need no connection."""

_FEEDS: dict[str, tuple[Callable[[datetime, int], Iterable[Record]], str, int]] = {
    # Each landing folder's rows, its files' extension, and its hours of history.
    "truck_mileage": (feeds.trips, "jsonl", 7 * 24),
    "active_user": (feeds.active_user_log, "csv", 24),
    "user_activity": (feeds.user_activity_log, "csv", 24),
    "usage": (feeds.usage, "csv", 28 * 24),
}
_DAYS_OF_DRIVES = 30
_CALLS = 20_000


def install_examples(folder: Path, names: Iterable[str] | None = None) -> None:
    """Copies some examples, or all. They read `landing/` beside them, which a wheel cannot hold."""
    wanted = None if names is None else {*names, ".airflowignore"}
    folder.mkdir(parents=True, exist_ok=True)
    for file in paths.EXAMPLES.iterdir():
        if file.is_file() and (wanted is None or file.stem in wanted):
            (folder / file.name).write_bytes(file.read_bytes())


def write_history(folder: Path, first_hour: datetime, *, seed: int = 0) -> None:
    """Lands what arrived in the weeks before `first_hour`. Call it once for a folder."""
    for name, (feed, extension, hours) in _FEEDS.items():
        rows = (feed(first_hour - back * HOUR, seed) for back in range(hours, 0, -1))
        _write(folder / "landing" / name / f"0-history.{extension}", chain.from_iterable(rows))
    for back in range(1, _DAYS_OF_DRIVES + 1):
        _write_drives(folder, first_hour.date() - timedelta(days=back), seed)


def write_hour(folder: Path, hour: datetime, *, seed: int = 0, calls: int = _CALLS) -> None:
    """Lands what arrives in the hour that starts at `hour`, late rows among it.

    The same arguments give the same files, and different hours never clash.
    """
    write_part(folder, hour, hour + HOUR, seed=seed, calls=calls)


def write_part(
    folder: Path, start: datetime, end: datetime, *, seed: int = 0, calls: int = _CALLS
) -> None:
    """Lands the calls of part of an hour. The other feeds come with its last part."""
    landing, hour = folder / "landing", hour_of(start)
    _write(landing / "geography" / "geography.csv", geography())
    with _landed(calls_file(folder, start)) as draft:
        write_calls(draft, start, end, seed, calls)
    if end < hour + HOUR:
        return
    for name, (feed, extension, _) in _FEEDS.items():
        _write(landing / name / f"{hour:%Y-%m-%dT%H}.{extension}", feed(hour, seed))
    _write_drives(folder, hour.date() - timedelta(days=1), seed)


def calls_file(folder: Path, start: datetime) -> Path:
    minute = f"{start:%M}" if start.minute else ""
    return folder / "landing" / "cdr" / f"{start:%Y-%m-%dT%H}{minute}.csv"


def _write_drives(folder: Path, day: date, seed: int) -> None:
    _write(folder / "landing" / "drive_stats" / f"{day}.csv", feeds.drive_days(day, seed))


def _write(path: Path, records: Iterable[Record]) -> None:
    """A file that has landed stays as it is."""
    if path.exists():
        return
    rows = list(records)
    with _landed(path) as draft:
        if path.suffix == ".jsonl":
            draft.write_bytes(msgspec.json.Encoder().encode_lines(rows))
            return
        with draft.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


@contextmanager
def _landed(path: Path) -> Iterator[Path]:
    """A draft that appears whole, and old enough that no run waits for it to settle."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".tmp")
    yield draft
    os.utime(draft, (time.time() - SETTLE_SECONDS,) * 2)
    draft.replace(path)
