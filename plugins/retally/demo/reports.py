"""What the demo asks of the example pipelines once they have run."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from retally.clients.connections import from_environment
from retally.demo.feeds import HOUR
from retally.demo.landing import calls_file
from retally.pipeline.buckets import timemachine
from retally.pipeline.plan import Pipeline
from retally.query.select import translate
from retally.warehouse.base import Row
from retally.warehouse.connect import open_warehouse
from retally.warehouse.local import local_engine
from retally.warehouse.templates import render

REPORTS = (
    ("cdr", "report_area_codes", "the area codes where fewest calls connected in the last hour"),
    ("cdr", "report_vendors", "the vendors behind the worst of them"),
    ("drive_stats", "report_drives", "failures by model and temperature"),
    ("truck_mileage", "report_trucks", "the trucks that use most fuel"),
    ("user_activity", "report_users", "live users, from two op-logs that came out of order"),
    ("tenant_billing", "report_usage", "storage by tenant"),
    ("tenant_billing", "report_invoices", "closed invoices, and what came after they closed"),
)
"""Each report's pipeline, statement and title."""


def ask(pipeline: Pipeline, statement: str, **parameters: object) -> tuple[list[str], list[Row]]:
    sql = translate(pipeline, render(f"demo/{statement}", "hive", **parameters))
    with open_warehouse(pipeline, from_environment, write=False) as warehouse:
        result = warehouse.query(sql)
        return list(result.columns), list(result.rows)


def missed_by_window(folder: Path, hours: Iterable[datetime]) -> tuple[int, int]:
    """How many call records landed, and how many of them a 60-minute window would have lost.

    The window is twelve five-minute buckets, and is read as each hour ends.
    """
    windows = {str(calls_file(folder, hour)): timemachine(hour + HOUR, 5, -12) for hour in hours}
    with local_engine() as (engine, _):
        sql = render("demo/count_missed_calls", "duckdb", windows=windows)
        [(landed, missed)] = engine.execute(sql).fetchall()
    return landed, missed
