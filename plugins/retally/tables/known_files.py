"""What a store knows of the files that it has read, and so what a file found now means."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xxhash import xxh3_128

from retally.warehouse.ledger import KnownFile

if TYPE_CHECKING:
    from retally.sources.listing import File, LocalFile

_CHUNK = 2**20


@dataclass(frozen=True)
class Sighting:
    """A file whose fingerprint is new."""

    copy: LocalFile
    earlier: KnownFile | None
    """What was last read under its name."""
    is_new: bool
    """Whether its content has yet to be loaded."""
    withdraws: str | None = None

    @property
    def has_changed(self) -> bool:
        return self.earlier is not None and self.earlier.digest != self.copy.digest

    def note(self, rows: int, *, snapshot: bool) -> KnownFile:
        file = self.copy.file
        same = self.earlier if self.earlier and not self.has_changed else None
        return KnownFile(
            name=file.name,
            fingerprint=file.fingerprint,
            digest=self.copy.digest,
            size=file.size,
            rows=same.rows if same else rows,
            snapshot=snapshot,
            withdraws=self.withdraws,
        )

    def delivered(self) -> int:
        """The number of rows that the file had before it grew, or 0 if it was rewritten."""
        if not self.earlier:
            return 0
        hasher, unread = xxh3_128(), self.earlier.size
        with self.copy.local.open("rb") as stream:
            while chunk := stream.read(min(unread, _CHUNK)):
                hasher.update(chunk)
                unread -= len(chunk)
        return self.earlier.rows if hasher.hexdigest() == self.earlier.digest else 0


class KnownFiles:
    def __init__(self, notes: Iterable[KnownFile], *, snapshot: bool) -> None:
        self.by_name: dict[str, KnownFile] = {}
        self.loaded: set[str] = set()
        """The digests of the contents whose rows are in the store."""
        for note in notes:
            if note.snapshot == snapshot:
                self.by_name[note.name] = note
                self.loaded.add(note.digest)
                self.loaded.discard(note.withdraws or "")

    def is_unchanged(self, file: File) -> bool:
        known = self.by_name.get(file.name)
        return known is not None and known.fingerprint == file.fingerprint
