"""Decides what becomes of each row that was read: loaded, a duplicate, rejected or held."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from retally.pipeline.buckets import Span, utcnow
from retally.pipeline.plan import InputTable
from retally.pipeline.shape import PLACEHOLDER
from retally.tables.diff import diff, exchange
from retally.tables.feed import is_debezium, text_columns
from retally.tables.repeats import Repeats
from retally.tables.step import Change
from retally.warehouse.base import Delta, Warehouse
from retally.warehouse.ledger import Counts, Head, Held
from retally.warehouse.templates import render

if TYPE_CHECKING:
    from retally.sources.reader import Incoming

LATENESS = ("0", "1h", "6h", "1d", "7d")
"""The edges of the bands in which late rows are counted."""
_SHOWN_BAD_ROWS = 3


@dataclass(frozen=True)
class Origin:
    """Where some incoming rows came from."""

    path: str
    digest: str = ""
    delivered: int = 0
    """How many of its first rows were read before it grew."""


class Intake:
    """Checks the rows in the local table `incoming`, and leaves only the new ones there."""

    def __init__(
        self,
        warehouse: Warehouse,
        table: InputTable,
        head: Head,
        incoming: Incoming,
        origins: Sequence[Origin],
    ) -> None:
        self._warehouse = warehouse
        self._table = table
        self._store = table.stores[0]
        self._head = head
        self._incoming = incoming
        self._origins = origins
        self._holds = table.settings.on_bad_row == "hold"
        self._problems: dict[int, str] = {}
        self.rows_read = [outcome.rows + outcome.bad for outcome in incoming.files]
        self._hold({at: f.problem for at, f in enumerate(incoming.files) if f.problem})
        self._check_log_table()
        self._reject_unstorable()
        self._hold_bad_rows()
        if table.shape.key and self._any_rows():
            self._drop_repeats()
        if head.horizon:
            self._reject_expired(head.horizon)

    @property
    def held(self) -> tuple[Held, ...]:
        problems = sorted(self._problems.items())
        return tuple(Held(file=self._origins[at].path, reason=reason) for at, reason in problems)

    @property
    def taken(self) -> list[int]:
        """The origins that are neither held nor changed while they were read."""
        files = enumerate(self._incoming.files)
        return [at for at, outcome in files if at not in self._problems and not outcome.changed]

    @property
    def ignored(self) -> list[str]:
        return [name for outcome in self._incoming.files for name in outcome.ignored]

    def change(self, withdrawn: str | None = None) -> Change:
        """The commit of the new rows. `withdrawn` selects stored rows that leave with it."""
        outcomes = [self._incoming.files[at] for at in self.taken]
        [(loaded,)] = self._fetch("count_rows", rows="FROM incoming")
        counts = Counts(
            loaded=loaded,
            duplicate=sum(outcome.rows for outcome in outcomes) - loaded,
            skipped=sum(outcome.skipped for outcome in outcomes),
            rejected=sum(outcome.bad for outcome in outcomes),
        )
        paths = [origin.path for origin in self._origins]
        rejects = None
        if counts.rejected:
            numbered = all(origin.digest for origin in self._origins)
            rejects = self._sql("intake/select_reject_notes", paths=paths, numbered=numbered)
        clock, lateness = self._lateness()
        return Change(
            head=replace(
                self._marked_head(), clock=clock, filled=self._head.filled or bool(outcomes)
            ),
            delta=self._delta(withdrawn) if outcomes else None,
            rejects=rejects,
            counts=counts,
            lateness=lateness,
        )

    def _delta(self, withdrawn: str | None) -> Delta:
        warehouse, store = self._warehouse, self._store
        digests = [origin.digest for origin in self._origins]
        admitted = self._sql("intake/select_admitted", store=store, digests=digests)
        if self._table.kind == "lookup":
            rows = warehouse.upload(admitted, store.columns)
            return warehouse.delta(store, diff(warehouse, store, warehouse.rows(store), rows))
        if withdrawn:
            rows = warehouse.upload(admitted, store.columns)
            return warehouse.delta(store, exchange(warehouse, store, withdrawn, rows))
        return warehouse.arrivals(store, admitted)

    def _hold(self, problems: dict[int, str]) -> None:
        if problems:
            self._problems |= problems
            self._fetch("intake/drop_files", files=problems)

    def _hold_bad_rows(self) -> None:
        if not (self._holds and any(self._incoming.files[at].bad for at in self.taken)):
            return
        problems = {}
        for at, count, first in self._fetch("intake/describe_bad_rows", shown=_SHOWN_BAD_ROWS):
            more = [f"and {count - len(first):,} more bad rows"] if count > len(first) else []
            problems[at] = "; ".join(first + more)
        self._hold(problems)

    def _check_log_table(self) -> None:
        """A log can also mix tables by having each in files of its own."""
        known = self._head.log.table
        for at in self.taken:
            name = self._incoming.files[at].log_table
            known = known or name
            if name and name != known and not self._table.shape.log_table:
                self._hold({at: f"the log mixes tables ({known}, {name}): set `log_table` to one"})

    def _reject_unstorable(self) -> None:
        timestamps = [name for name, type_ in self._store.columns.items() if type_ == "timestamp"]
        if timestamps and self._warehouse.dialect == "hive":
            self._incoming.reject(self._sql("intake/select_unstorable", timestamps=timestamps))

    def _drop_repeats(self) -> None:
        is_lookup = self._table.kind == "lookup"
        repeats = Repeats(self._warehouse, self._store, None if is_lookup else self._head)
        if not repeats.possible:
            return
        subject = "the same sequence and key" if self._table.shape.log else "the key"
        while True:
            repeats.find()
            held = len(self._problems)
            self._incoming.reject(
                self._sql("intake/select_clashes", hold=self._holds, subject=subject)
            )
            self._hold_bad_rows()
            # A file that is now held may have had the first row with some key.
            if len(self._problems) == held:
                break
        self._fetch("intake/drop_repeats")

    def _reject_expired(self, horizon: datetime) -> None:
        where = {"time": self._store.time, "horizon": horizon}
        for at, origin in enumerate(self._origins):
            if origin.delivered:
                self._fetch("intake/drop_delivered", file=at, count=origin.delivered, **where)
        self._incoming.reject(self._sql("intake/select_expired", **where))

    def _lateness(self) -> tuple[datetime | None, dict[str, int]]:
        """The table's clock with these rows, and their numbers by how far they are behind it."""
        before = self._head.clock
        if not self._store.time:
            return before, {}
        edges = [Span.parse(band).before(before) for band in LATENESS] if before else []
        [(latest, *older)] = self._fetch(
            "intake/measure_lateness", time=self._store.time, now=utcnow(), edges=edges
        )
        counts = [rows - still_older for rows, still_older in pairwise([*older, 0])]
        bands = zip(("on time", *LATENESS), counts, strict=False)
        return max(filter(None, (before, latest)), default=None), {b: n for b, n in bands if n}

    def _marked_head(self) -> Head:
        marks = self._head.log
        names = [self._incoming.files[at].log_table for at in self.taken]
        names = [marks.table, self._table.shape.log_table, *names]
        marks = replace(marks, table=next(filter(None, names), None))
        if is_debezium(self._store):
            [(truncated_at, placeholders)] = self._fetch(
                "intake/survey_log", texts=text_columns(self._store), placeholder=PLACEHOLDER
            )
            marks = replace(
                marks,
                truncated_at=max(filter(None, (marks.truncated_at, truncated_at)), default=None),
                placeholders=marks.placeholders or placeholders,
            )
        return replace(self._head, log=marks)

    def _any_rows(self) -> bool:
        return any(self._incoming.files[at].rows for at in self.taken)

    def _sql(self, template: str, /, **parameters: object) -> str:
        return render(template, "duckdb", **parameters)

    def _fetch(self, template: str, /, **parameters: object) -> list[tuple[Any, ...]]:
        return self._warehouse.local.execute(self._sql(template, **parameters)).fetchall()
