"""Loads a table's new files, a bounded batch at a time."""

from collections.abc import Sequence
from dataclasses import replace as changed
from functools import partial

from msgspec.structs import replace

from retally.pipeline import spec
from retally.pipeline.plan import InputTable, Pipeline
from retally.sources.listing import Fetcher, File, list_files
from retally.tables.intake import Intake, Origin
from retally.tables.known_files import KnownFiles, Sighting
from retally.tables.report import Progress, Report
from retally.tables.step import Change, step
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Held, Ledger
from retally.warehouse.local import spilling

BATCH_BYTES = 128 * 2**20
BATCH_FILES = 2_000
MAX_HELD_NOTES = 1_000
"""The head lists no more held files than this. A run reports them all."""

_CHANGED = (
    "its content changed after it was loaded, and without a `key` its new rows cannot be told from "
    "its old ones. Restore it and put new rows in a new file, or set `on_change: replace`"
)


class FileLoader:
    """One run's work on one file source."""

    def __init__(
        self,
        warehouse: Warehouse,
        table: InputTable,
        source: spec.FileSource,
        pattern: str,
        report: Report,
        *,
        snapshot: bool = False,
    ) -> None:
        self._warehouse = warehouse
        self._table = table
        self._source = source
        self._report = report
        self._snapshot = snapshot
        self._listing = list_files(pattern)
        self._backlog = bool(self._listing.unsettled)
        self._tried: set[File] = set()
        self._batch: list[File] = []
        self._rest: list[File] = []
        self._held: tuple[Held, ...] = ()

    def load(self, progress: Progress) -> None:
        store = self._table.stores[0]
        while True:
            with Fetcher() as fetcher:
                change = step(self._warehouse, store, partial(self._decide, fetcher))
            self._report.add(change)
            self._report.hold(self._held)
            self._tried.update(self._batch)
            done = sum(file.size for file in self._tried)
            progress(self._table.name, done, done + sum(file.size for file in self._rest))
            if not self._rest:
                return
            self._warehouse.pause()

    def pending(self, ledger: Ledger) -> list[File]:
        """The files that a run would look into."""
        return self._pending(self._known(ledger))

    def _decide(self, fetcher: Fetcher, ledger: Ledger) -> Change:
        known = self._known(ledger)
        pending = [file for file in self._pending(known) if file not in self._tried]
        self._batch, self._rest = _split(pending)
        self._held = ()
        change = Change(ledger.head)
        if self._batch:
            with spilling(self._warehouse.local):
                change = self._take(self._sight(fetcher, known), ledger)

        mine = {file.path for file in (*self._listing.files, *self._tried)}
        waiting = {file.path for file in self._rest}
        # A snapshot shares the head with its log, which loads next and settles what is held.
        kept = [
            h
            for h in ledger.head.held
            if h.file in waiting or (self._snapshot and h.file not in mine)
        ]
        held = sorted({*kept, *self._report.all_held, *self._held}, key=lambda item: item.file)
        head = replace(change.head, held=tuple(held[:MAX_HELD_NOTES]))
        if not self._snapshot or change.files:
            head = replace(head, backlog=self._backlog or self._snapshot or bool(self._rest))
        return changed(change, head=head)

    def _known(self, ledger: Ledger) -> KnownFiles:
        return KnownFiles(ledger.files(), snapshot=self._snapshot)

    def _pending(self, known: KnownFiles) -> list[File]:
        return [file for file in self._listing.files if not known.is_unchanged(file)]

    def _sight(self, fetcher: Fetcher, known: KnownFiles) -> list[Sighting]:
        sightings = []
        for file in self._batch:
            copy, earlier = fetcher.fetch(file), known.by_name.get(file.name)
            sighting = Sighting(copy, earlier, is_new=copy.digest not in known.loaded)
            if not copy.digest:
                self._backlog = True
            elif sighting.has_changed and sighting.is_new and self._cannot_follow_changes:
                self._held += (Held(file=file.path, reason=_CHANGED),)
            else:
                sightings.append(sighting)
        return sightings

    @property
    def _cannot_follow_changes(self) -> bool:
        return not self._table.shape.key and self._source.on_change == "hold"

    def _take(self, sightings: list[Sighting], ledger: Ledger) -> Change:
        """Reads each new content once. Its copies are known with it, or held with it."""
        by_content: dict[str, Sighting] = {}
        firsts = [s for s in sightings if s.is_new and by_content.setdefault(s.copy.digest, s) is s]
        intake = self._read(firsts, ledger) if firsts else None
        rows = (
            {firsts[at].copy.digest: intake.rows_read[at] for at in intake.taken} if intake else {}
        )
        reasons = {held.file: held.reason for held in intake.held} if intake else {}
        refused = {s.copy.digest: reasons.get(s.copy.file.path) for s in firsts}
        settled = []
        for sighting in sightings:
            if not sighting.is_new or sighting.copy.digest in rows:
                settled.append(sighting)
            elif reason := refused[sighting.copy.digest]:
                self._held += (Held(file=sighting.copy.file.path, reason=reason),)
            else:
                self._backlog = True  # It changed while it was read.
        return self._commit(settled, rows, intake, ledger)

    def _commit(
        self, settled: list[Sighting], rows: dict[str, int], intake: Intake | None, ledger: Ledger
    ) -> Change:
        warehouse, store = self._warehouse, self._table.stores[0]
        withdrawn = None
        if self._source.on_change == "replace":
            settled = self._with_withdrawals(settled, ledger)
            if digests := [sighting.withdraws for sighting in settled if sighting.withdraws]:
                withdrawn = warehouse.sql(
                    "intake/select_withdrawn", rows=warehouse.rows(store), digests=digests
                )
        if intake and intake.taken:
            change = intake.change(withdrawn)
        else:
            change = Change(ledger.head, warehouse.delta(store, withdrawn) if withdrawn else None)
        notes = (s.note(rows.get(s.copy.digest, 0), snapshot=self._snapshot) for s in settled)
        return changed(change, files=tuple(notes))

    def _with_withdrawals(self, settled: list[Sighting], ledger: Ledger) -> list[Sighting]:
        """A file's old content leaves, unless a file that is present still has it."""
        contents = {name: note.digest for name, note in self._known(ledger).by_name.items()}
        contents |= {sighting.copy.file.name: sighting.copy.digest for sighting in settled}
        present = {contents.get(file.name) for file in self._listing.files}
        return [
            changed(sighting, withdraws=sighting.earlier.digest)
            if sighting.earlier and sighting.earlier.digest not in present
            else sighting
            for sighting in settled
        ]

    def _read(self, sightings: Sequence[Sighting], ledger: Ledger) -> Intake:
        from retally.sources.reader import read

        warehouse, table, head = self._warehouse, self._table, ledger.head
        copies = [sighting.copy for sighting in sightings]
        incoming = read(warehouse.local, copies, self._source, table.shape, snapshot=self._snapshot)
        origins = [
            Origin(s.copy.file.path, s.copy.digest, s.delivered() if head.horizon else 0)
            for s in sightings
        ]
        intake = Intake(warehouse, table, head, incoming, origins)
        self._report.ignore(intake.ignored)
        return intake


class LookupLoader(FileLoader):
    """A lookup is the present content of its last file by name, and never of an earlier name."""

    def _known(self, ledger: Ledger) -> KnownFiles:
        """Only the last file read, and none once the pattern or the columns have changed."""
        is_current = ledger.head.lookup_pattern == self._source.files
        return KnownFiles(ledger.files()[-1:] if is_current else [], snapshot=False)

    def _pending(self, known: KnownFiles) -> list[File]:
        names = [file.name for file in self._listing.files + self._listing.unsettled]
        last = max([*names, *known.by_name], default=None)
        return [file for file in super()._pending(known) if file.name == last]

    def _decide(self, fetcher: Fetcher, ledger: Ledger) -> Change:
        change = super()._decide(fetcher, ledger)
        if change.files:
            return changed(change, head=replace(change.head, lookup_pattern=self._source.files))
        return change


def loader_of(
    warehouse: Warehouse,
    pipeline: Pipeline,
    table: InputTable,
    source: spec.FileSource,
    report: Report,
    *,
    snapshot: bool = False,
) -> FileLoader:
    loader = LookupLoader if table.kind == "lookup" else FileLoader
    pattern = pipeline.locate(source.files, pattern=True)
    return loader(warehouse, table, source, pattern, report, snapshot=snapshot)


def _split(files: list[File]) -> tuple[list[File], list[File]]:
    """The next batch, which has at least one file, and the rest."""
    size = 0
    for count, file in enumerate(files):
        size += file.size
        if count and (count == BATCH_FILES or size > BATCH_BYTES):
            return files[:count], files[count:]
    return files, []
