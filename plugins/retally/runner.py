"""Runs a pipeline's tables. The command line and the operators both come through here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from retally.clients.connections import Lookup
from retally.errors import DataError, PipelineError, RetallyError, naming
from retally.pipeline.buckets import Interval
from retally.pipeline.plan import AnyTable, Pipeline
from retally.tables.kinds import Tables
from retally.tables.report import Progress, Report
from retally.tables.schema import Schema
from retally.warehouse.connect import open_warehouse
from retally.warehouse.local import duckdb_errors


@dataclass
class Outcome:
    """What a run did. A table that fails, or holds a file, does not stop the others."""

    tables: dict[str, Report]
    failures: list[RetallyError]

    @property
    def problems(self) -> list[str]:
        return [
            f"{name}: {text}" for name, report in self.tables.items() for text in report.problems
        ]

    def check(self) -> None:
        """Raises the problems as one error, of the first failure's kind."""
        if problems := self.problems:
            kind = type(self.failures[0]) if self.failures else DataError
            raise kind("\n".join(problems))


class Runner:
    def __init__(
        self, pipeline: Pipeline, connections: Lookup, progress: Progress = lambda *_: None
    ) -> None:
        self._pipeline = pipeline
        self._connections = connections
        self._progress = progress

    def refresh(self, names: Iterable[str] | None = None) -> Outcome:
        """Takes in what is new, for some tables or for all."""
        return self._run(names, Tables.refresh, retires=True)

    def rebuild(self, interval: Interval, names: Iterable[str] | None = None) -> Outcome:
        """Recomputes a range of some tables, or of all, from stored rows and polled sources."""
        if interval.is_empty:
            raise PipelineError(f"the range from {interval.start} to {interval.end} is empty")
        return self._run(
            names, lambda tables, table, report: tables.rebuild(table, interval, report)
        )

    def _run(
        self,
        names: Iterable[str] | None,
        work: Callable[[Tables, AnyTable, Report], None],
        *,
        retires: bool = False,
    ) -> Outcome:
        pipeline = self._pipeline
        chosen = [pipeline.table(name) for name in (pipeline.tables if names is None else names)]
        outcome = Outcome({table.name: Report() for table in chosen}, [])
        with open_warehouse(pipeline, self._connections, write=True) as warehouse:
            tables, schemas = Tables(warehouse, pipeline, self._progress), {}
            for table in chosen:  # A change that would lose data stops the run before it starts.
                with naming(f"{pipeline.path}: {table.name}"):
                    schemas[table.name] = Schema(warehouse, table)
            for table in chosen:
                report = outcome.tables[table.name]
                try:
                    with duckdb_errors():
                        schemas[table.name].prepare()
                        work(tables, table, report)
                        schemas[table.name].show()
                        if retires:
                            tables.retire(table)
                except RetallyError as error:
                    report.error = str(error)
                    outcome.failures.append(error)
        return outcome
