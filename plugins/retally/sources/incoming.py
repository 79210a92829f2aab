"""The rows that a read has left in the temporary tables `incoming` and `bad`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from tempfile import NamedTemporaryFile

import msgspec

from retally.sources.scans import MAX_JSON_ROW, FileOutcome, Job, Part

MAX_TEXT = 1 << 20
"""How many characters of a bad row are kept."""
_PAGE = 10_000


class Incoming:
    def __init__(self, job: Job, parts: Sequence[Part]) -> None:
        self.files: list[FileOutcome] = [part.outcome for part in parts]
        self._job = job
        self._parts = parts

    def reject(self, select_sql: str) -> None:
        """Moves the rows that a SELECT of `_file`, `_row` and `reason` names into `bad`."""
        counts = dict(self._job.run("mark_rejects", select=select_sql).fetchall())
        if not counts:
            return
        with NamedTemporaryFile(dir=self._job.folder) as places:
            for index, count in counts.items():
                part = self._parts[index]
                with part.attempt():
                    places.writelines(self._locate(part))
                part.outcome.rows -= count
                part.outcome.bad += count
            places.flush()
            self._job.run("move_rejects", places=places.name, limit=MAX_JSON_ROW)
        self.discard([self._parts[index] for index in counts])

    def discard(self, parts: Sequence[Part]) -> None:
        """Forgets the rows of those files that changed or cannot be read after all."""
        lost = []
        for part in parts:
            outcome = part.outcome
            outcome.changed = outcome.changed or part.has_changed()
            if outcome.changed:
                outcome.problem = None
            if outcome.changed or outcome.problem:
                outcome.rows = outcome.bad = outcome.skipped = 0
                lost.append(part.index)
        if lost:
            self._job.run("discard_files", files=lost)

    def _locate(self, part: Part) -> Iterator[bytes]:
        """A line of JSON for each rejected row of a file, with its line number and text."""
        result = self._job.db.execute(
            f"SELECT _row FROM _rejects WHERE _file = {part.index} ORDER BY _row"
        )
        rows, position = iter(part.walk()), 0
        while page := result.fetchmany(_PAGE):
            for (row,) in page:
                line, text = next(islice(rows, row - position - 1, None), (row, ""))
                position = row
                place = {"_file": part.index, "_row": row, "line": line, "text": text[:MAX_TEXT]}
                yield msgspec.json.encode(place) + b"\n"
