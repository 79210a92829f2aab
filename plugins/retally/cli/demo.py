"""`retally demo`."""

import os
import shlex
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from retally.cli.ask import verify
from retally.cli.output import print_table
from retally.demo import FED_EXAMPLES, install_examples, write_history, write_hour
from retally.demo.reports import REPORTS, ask, missed_by_window
from retally.demo.sandbox import private_environment, sandbox
from retally.errors import PipelineError
from retally.pipeline.load import load_pipeline

# Just after January's invoices close, so that late usage has to be booked as adjustments.
HOURS = [datetime(2026, 2, 4, hour) for hour in (9, 10, 11)]
_DAILY = ("drive_stats",)
_CONSOLE = Console(highlight=False, soft_wrap=True)


def demo(keep: str | None) -> None:
    with ExitStack() as stack:
        folder = Path(keep or stack.enter_context(TemporaryDirectory(prefix="retally-demo-")))
        folder = folder.absolute()
        if folder.exists() and any(folder.iterdir()):
            raise PipelineError(f"--keep: {keep} is not empty")
        home = os.environ["RETALLY_HOME"] = private_environment(folder)["RETALLY_HOME"]
        dags = folder / "dags"
        install_examples(dags, FED_EXAMPLES)
        _run_hours(folder, dags)
        _show_reports(dags)
        _show_lateness(dags)
        for name in FED_EXAMPLES:
            verify(str(dags / f"{name}.yaml"))
    if keep:
        pipeline = shlex.quote(str(dags / "cdr.yaml"))
        print(f"\nLook further:\n  RETALLY_HOME={shlex.quote(home)} retally status {pipeline}")


def _run_hours(folder: Path, dags: Path) -> None:
    _CONSOLE.print("Running the examples as Airflow DAGs, on late and unordered data", style="bold")
    with sandbox(folder) as run:
        write_history(dags, HOURS[0])
        for hour in HOURS:
            due = [name for name in FED_EXAMPLES if hour == HOURS[0] or name not in _DAILY]
            write_hour(dags, hour)
            for name in due:
                with _CONSOLE.status(f"{hour:%Y-%m-%d %H:%M}  {name}"):
                    run(name, hour)
            _CONSOLE.print(f"  {hour:%Y-%m-%d %H:%M}  [green]succeeded[/]  {', '.join(due)}")
    _CONSOLE.print()


def _show_reports(dags: Path) -> None:
    for name, statement, title in REPORTS:
        columns, rows = ask(load_pipeline(dags / f"{name}.yaml"), statement, hour=HOURS[-1])
        _CONSOLE.print(f"{name}: {title}", style="bold")
        print_table(columns, rows)


def _show_lateness(dags: Path) -> None:
    landed, missed = missed_by_window(dags, HOURS)
    _, [(summarised,)] = ask(load_pipeline(dags / "cdr.yaml"), "count_summarised_calls")
    _CONSOLE.print("cdr: the call records that a fixed window would have lost", style="bold")
    print_table(
        ("summary", "landed", "counted", "lost"),
        [
            ("a trailing 60-minute window", landed, landed - missed, missed),
            ("Retally", landed, summarised, landed - summarised),
        ],
    )
