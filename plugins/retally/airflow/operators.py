"""One operator for each thing that can be done to a table. The work itself is the Runner's."""

import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
from airflow.sdk import BaseOperator, Context
from airflow.sdk.configuration import conf
from airflow.sdk.exceptions import AirflowFailException

from retally.airflow import ranges
from retally.airflow.assets import announced_version, present_version, table_asset
from retally.airflow.connections import from_airflow
from retally.errors import PipelineError, RetallyError, TransientError
from retally.pipeline.load import load_pipeline
from retally.pipeline.plan import AnyTable, Pipeline

if TYPE_CHECKING:
    from retally.runner import Outcome, Runner


class TableOperator(BaseOperator):
    """Works on one table of a pipeline, and returns its report.

    :param pipeline: the pipeline's file; a relative path starts at the DAG file's folder
    :param table: the table's name
    """

    template_fields: Sequence[str] = ("pipeline", "table")

    def __init__(
        self,
        *,
        pipeline: str | os.PathLike[str],
        table: str,
        max_active_tis_per_dag: int | None = 1,  # Backfills ignore the DAG's max_active_runs.
        **kwargs: Any,
    ) -> None:
        super().__init__(max_active_tis_per_dag=max_active_tis_per_dag, **kwargs)
        self.pipeline = os.fspath(pipeline) if isinstance(pipeline, os.PathLike) else pipeline
        self.table = table
        self._is_working = False

    def work(self, runner: Runner, plan: Pipeline, table: AnyTable, context: Context) -> Outcome:
        raise NotImplementedError

    def execute(self, context: Context) -> dict[str, Any]:
        from retally.runner import Runner

        self._is_working = True
        try:
            plan = load_pipeline(Path(self.dag.folder if self.get_dag() else "", self.pipeline))
            table = plan.table(self.table)
            _require_shared_home(plan)
            outcome = self.work(Runner(plan, from_airflow), plan, table, context)
            reports: dict[str, Any] = msgspec.to_builtins(outcome.tables | outcome.copies)
            for name, report in reports.items():
                self.log.info("%s: %s", name, msgspec.json.encode(report).decode())
            outcome.check()
            self._announce(plan, table, context)
        except TransientError:
            raise
        except RetallyError as error:
            raise AirflowFailException(str(error)) from None
        finally:
            self._is_working = False
        return reports

    def on_kill(self) -> None:
        """Airflow calls this from its SIGTERM handler, and would then let the task go on.

        Unwinding from here cancels the query that the task is waiting for.
        """
        if self._is_working:
            self._is_working = False  # A second signal must not cut the clean-up short.
            raise SystemExit(128 + signal.SIGTERM)

    def _announce(self, plan: Pipeline, table: AnyTable, context: Context) -> None:
        """Success sends an event for every outlet, so an unchanged table's is taken off."""
        asset = table_asset(plan.path, table.name)
        if asset not in self.outlets:
            return
        version = present_version(plan, table)
        if version is not None and version == announced_version(asset):
            self.outlets = [outlet for outlet in self.outlets if outlet != asset]
        else:
            context["outlet_events"][asset].extra["version"] = version


class RefreshOperator(TableOperator):
    """Takes in what is new.

    :param rebuilds: then also rebuild a backfill run's period, or the range in the run's `from`
        and `to` params
    """

    kinds: ClassVar[tuple[str, ...]]

    def __init__(self, *, rebuilds: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rebuilds = rebuilds

    def work(self, runner: Runner, plan: Pipeline, table: AnyTable, context: Context) -> Outcome:
        if table.kind not in self.kinds:
            raise PipelineError(
                f"{table.name} is of kind {table.kind}, which takes a "
                f"{OPERATORS[table.kind].__name__}, not a {type(self).__name__}"
            )
        interval = ranges.requested(self.dag, context) if self.rebuilds else None
        outcome = runner.refresh([table.name])
        if interval is None or outcome.failures:
            return outcome
        self.log.info("Rebuilding from %s to %s", interval.start, interval.end)
        rebuilt = runner.rebuild(interval, [table.name])
        report, more = outcome.tables[table.name], rebuilt.tables[table.name]
        report.added += more.added
        report.removed += more.removed
        report.error, outcome.failures = more.error, rebuilt.failures
        return outcome


class StageOperator(RefreshOperator):
    """Loads an events or a lookup table from its source."""

    kinds = ("events", "lookup")
    ui_color = "#d7ecff"


class ReplayOperator(RefreshOperator):
    """Loads a change log, and replays it into the table's live rows."""

    kinds = ("changes",)
    ui_color = "#e6ddff"


class RollupOperator(RefreshOperator):
    """Brings a rollup up to date with its inputs."""

    kinds = ("rollup",)
    ui_color = "#d9f5df"


class ViewOperator(RefreshOperator):
    """Creates a view, or replaces it if its SQL has changed."""

    kinds = ("view",)
    ui_color = "#f0f0f0"


OPERATORS: dict[str, type[RefreshOperator]] = {
    kind: operator
    for operator in (StageOperator, ReplayOperator, RollupOperator, ViewOperator)
    for kind in operator.kinds
}


class ReprocessOperator(TableOperator):
    """Recomputes a range of a table and of all downstream of it, as `retally rebuild` does.

    :param start: the range's start
    :param end: its end, which is left out; for a window, a time in its last bucket (default: now)
    :param minutes: the width of a trailing window's buckets
    :param buckets: how many whole buckets the window reaches back
    """

    template_fields = (*TableOperator.template_fields, "start", "end", "minutes", "buckets")
    ui_color = "#ffe9c7"

    def __init__(
        self,
        *,
        start: ranges.Time = None,
        end: ranges.Time = None,
        minutes: int | str | None = None,
        buckets: int | str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        is_range = (minutes, buckets) == (None, None) and (start, end) != (None, None)
        is_window = None not in (minutes, buckets) and start is None
        if not (is_range or is_window):
            raise PipelineError(
                f"{self.task_id}: give either a range (start, end) or a window (minutes, buckets)"
            )
        self.start = start
        self.end = end
        self.minutes = minutes
        self.buckets = buckets

    def work(self, runner: Runner, plan: Pipeline, table: AnyTable, context: Context) -> Outcome:
        if self.minutes is None or self.buckets is None:
            interval = ranges.between(self.start, self.end)
            if interval.is_unbounded:  # Templates that came out empty must not rebuild everything.
                raise PipelineError("start and end are both blank")
        else:
            interval = ranges.trailing(self.end, self.minutes, self.buckets)
        self.log.info("Rebuilding from %s to %s", interval.start, interval.end)
        return runner.rebuild(interval, [each.name for each in plan.downstream(table.name)])


class PublishOperator(TableOperator):
    """Sends a table's changes to its published copies.

    :param copy: one copy's name; by default, all of them
    """

    template_fields = (*TableOperator.template_fields, "copy")
    ui_color = "#ffdfe5"

    def __init__(self, *, copy: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.copy = copy

    def work(self, runner: Runner, plan: Pipeline, table: AnyTable, context: Context) -> Outcome:
        if not table.copies:
            raise PipelineError(f"{table.name} has no `publish` in {plan.path}")
        return runner.publish(table.name, self.copy)


def _require_shared_home(plan: Pipeline) -> None:
    """Each machine would otherwise keep, in its own default folder, a part of the database."""
    if plan.settings.warehouse or os.environ.get("RETALLY_HOME"):
        return
    executors = str(conf.get("core", "executor"))
    is_local = all("LocalExecutor" in executor for executor in executors.split(","))
    # A pod's own configuration usually names the local executor.
    if not is_local or os.environ.get("AIRFLOW_IS_K8S_EXECUTOR_POD"):
        raise PipelineError(
            f"{plan.name} keeps its tables in a local file, but tasks may run on several machines. "
            "Set RETALLY_HOME to a folder that all workers share, or name a Hive `warehouse`"
        )
