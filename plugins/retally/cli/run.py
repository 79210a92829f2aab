"""`retally run` and `retally rebuild`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from retally.cli.connections import find_connection
from retally.cli.output import print_json, print_table
from retally.pipeline.buckets import Interval, parse_time
from retally.pipeline.load import load_pipeline
from retally.pipeline.plan import Pipeline
from retally.runner import Outcome, Runner
from retally.tables.report import Progress

_COUNTS = ("read", "loaded", "duplicate", "skipped", "rejected")


def run(path: str, as_json: bool) -> None:
    pipeline = load_pipeline(path)
    with _progress_bar() as progress:
        outcome = Runner(pipeline, find_connection, progress).run()
    _finish(pipeline, outcome, as_json)


def rebuild(
    path: str, table: str | None, start: str | None, end: str | None, as_json: bool
) -> None:
    pipeline = load_pipeline(path)
    interval = Interval(*(parse_time(time) if time else None for time in (start, end)))
    names = [each.name for each in pipeline.downstream(table)] if table else list(pipeline.tables)
    runner = Runner(pipeline, find_connection)
    outcome = runner.rebuild(interval, names)
    for name in names:
        runner.publish(name, everything=interval.is_unbounded, outcome=outcome)
    _finish(pipeline, outcome, as_json)


def _finish(pipeline: Pipeline, outcome: Outcome, as_json: bool) -> None:
    if as_json:
        print_json({"pipeline": pipeline.name, "tables": outcome.tables, "copies": outcome.copies})
    else:
        print_table(
            ("table", "kind", *_COUNTS, "added", "removed", ""), _summary(pipeline, outcome)
        )
    outcome.check()


def _summary(pipeline: Pipeline, outcome: Outcome) -> Iterator[tuple[object, ...]]:
    for name, report in outcome.tables.items():
        kind = pipeline.tables[name].kind
        counts = [getattr(report, c) if kind not in ("rollup", "view") else "" for c in _COUNTS]
        notes = (
            report.error and "failed",
            report.held and f"{len(report.held)} held",
            report.waiting_for and f"waits for {report.waiting_for}",
            report.ignored and f"ignored {', '.join(report.ignored[:5])}",
            report.ignored[5:] and f"and {len(report.ignored) - 5} more columns",
        )
        moved = ("", "") if kind == "view" else (report.added, report.removed)
        yield name, kind, *counts, *moved, "; ".join(map(str, filter(None, notes)))
    for name, report in outcome.copies.items():
        blank = [""] * len(_COUNTS)
        yield name, "copy", *blank, report.added, report.removed, "failed" if report.error else ""


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    """Appears on a terminal, once a load turns out to have more than one batch."""
    bars: list[Any] = []
    tasks: dict[str, int] = {}

    def update(table: str, done: int, total: int) -> None:
        if not sys.stderr.isatty() or (done == total and table not in tasks):
            return
        if not bars:
            from rich.console import Console
            from rich.progress import DownloadColumn
            from rich.progress import Progress as Bar

            columns = (*Bar.get_default_columns(), DownloadColumn())
            bars.append(stack.enter_context(Bar(*columns, console=Console(stderr=True))))
        if table not in tasks:
            tasks[table] = bars[0].add_task(table)
        bars[0].update(tasks[table], completed=done, total=total)

    with ExitStack() as stack:
        yield update
