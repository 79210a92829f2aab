"""Runs a pipeline's tables. The command line and the operators both come through here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from retally.clients.connections import Lookup
from retally.errors import DataError, PipelineError, RetallyError, naming, unknown
from retally.pipeline.buckets import Interval
from retally.pipeline.plan import AnyTable, Pipeline
from retally.tables.kinds import Tables
from retally.tables.report import Progress, Report
from retally.tables.schema import Schema
from retally.warehouse.connect import open_warehouse
from retally.warehouse.local import duckdb_errors


@dataclass
class Outcome:
    """What a run did. A table or a copy that fails, or holds a file, does not stop the others."""

    tables: dict[str, Report] = field(default_factory=dict)
    copies: dict[str, Report] = field(default_factory=dict)
    failures: list[RetallyError] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        reports = (self.tables | self.copies).items()
        return [f"{name}: {text}" for name, report in reports for text in report.problems]

    def check(self) -> None:
        """Raises the problems as one error, of the first failure's kind."""
        if problems := self.problems:
            kind = type(self.failures[0]) if self.failures else DataError
            raise kind("\n".join(problems))

    @contextmanager
    def reporting(self, reports: dict[str, Report], name: str) -> Iterator[Report]:
        """A report to fill in, which also takes any failure."""
        report = reports.setdefault(name, Report())
        try:
            with duckdb_errors():
                yield report
        except RetallyError as error:
            report.error = str(error)
            self.failures.append(error)


class Runner:
    def __init__(
        self, pipeline: Pipeline, connections: Lookup, progress: Progress = lambda *_: None
    ) -> None:
        self._pipeline = pipeline
        self._connections = connections
        self._progress = progress

    def run(self) -> Outcome:
        """Refreshes every table, then every copy."""
        outcome = self.refresh(self._pipeline.tables)
        for name in self._pipeline.tables:
            self.publish(name, outcome=outcome)
        return outcome

    def refresh(self, names: Iterable[str]) -> Outcome:
        """Takes in what is new, for some tables."""

        def work(tables: Tables, table: AnyTable, report: Report) -> None:
            tables.refresh(table, report)
            tables.retire(table)

        return self._each(names, work)

    def rebuild(self, interval: Interval, names: Iterable[str]) -> Outcome:
        """Recomputes a range of some tables, from stored rows and polled sources."""
        if interval.is_empty:
            raise PipelineError(f"the range from {interval.start} to {interval.end} is empty")
        return self._each(
            names, lambda tables, table, report: tables.rebuild(table, interval, report)
        )

    def publish(
        self,
        name: str,
        copy: str | None = None,
        *,
        everything: bool = False,
        outcome: Outcome | None = None,
    ) -> Outcome:
        """Sends what a table's copies lack, or just one's. `everything` also mends tampering."""
        table, outcome = self._pipeline.table(name), outcome or Outcome()
        copies = {each.name: each for each in table.copies}
        if copy is not None and copy not in copies:
            raise unknown("copy", copy, copies)
        for each in [copies[copy]] if copy else copies.values():
            from retally.publish.shipping import Shipper

            with outcome.reporting(outcome.copies, each.name) as report:
                Shipper(self._pipeline, each, self._connections).publish(
                    report, everything=everything
                )
                if getattr(self._pipeline.settings.tables[table.name], "keep", None):
                    self._each([name], lambda tables, kept, _: tables.retire(kept)).check()
        return outcome

    def _each(
        self, names: Iterable[str], work: Callable[[Tables, AnyTable, Report], None]
    ) -> Outcome:
        pipeline, outcome = self._pipeline, Outcome()
        chosen = [pipeline.table(name) for name in names]
        with open_warehouse(pipeline, self._connections, write=True) as warehouse:
            tables, schemas = Tables(warehouse, pipeline, self._connections, self._progress), {}
            for table in chosen:  # A change that would lose data stops the run before it starts.
                with naming(f"{pipeline.path}: {table.name}"):
                    schemas[table.name] = Schema(warehouse, table)
            for table in chosen:
                with outcome.reporting(outcome.tables, table.name) as report:
                    schemas[table.name].prepare()
                    work(tables, table, report)
                    schemas[table.name].show()
        return outcome
