"""What one refresh did to one table."""

from collections.abc import Callable

from msgspec import Struct

from retally.tables.step import Change
from retally.warehouse.ledger import Held

type Progress = Callable[[str, int, int], None]
"""Hears of a table's load: the bytes done, and all the bytes."""


class Report(Struct, kw_only=True):
    read: int = 0
    loaded: int = 0
    duplicate: int = 0
    skipped: int = 0
    rejected: int = 0
    held: list[str] = []
    reasons: dict[str, str] = {}
    """Why each file is held."""
    ignored: list[str] = []
    added: int = 0
    """Rows that came to the table's storage. A changed row both leaves and comes."""
    removed: int = 0
    waiting_for: str | None = None
    error: str | None = None

    def add(self, change: Change | None) -> None:
        if change is None:
            return
        counts = change.counts
        self.read += counts.loaded + counts.duplicate + counts.skipped + counts.rejected
        self.loaded += counts.loaded
        self.duplicate += counts.duplicate
        self.skipped += counts.skipped
        self.rejected += counts.rejected
        self.added += change.came
        self.removed += change.left

    def hold(self, held: tuple[Held, ...]) -> None:
        self.reasons |= {item.file: item.reason for item in held}
        self.held = list(self.reasons)

    def ignore(self, columns: list[str]) -> None:
        self.ignored = list(dict.fromkeys(self.ignored + columns))

    @property
    def all_held(self) -> tuple[Held, ...]:
        return tuple(Held(file=file, reason=reason) for file, reason in self.reasons.items())

    @property
    def problems(self) -> list[str]:
        held = [f"{file} is held: {reason}" for file, reason in self.reasons.items()]
        return [*held, self.error] if self.error else held
