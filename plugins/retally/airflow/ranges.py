"""The range of time that a DAG run, or an operator's arguments, ask to have rebuilt."""

from datetime import datetime

from airflow.sdk import DAG, Context

from retally.errors import PipelineError, naming
from retally.pipeline.buckets import Interval, parse_time, timemachine, utcnow

type Time = datetime | str | None


def between(start: Time, end: Time) -> Interval:
    """Blank text is no bound, as from an empty field in the trigger form."""
    interval = Interval(*(parse_time(str(time)) if time else None for time in (start, end)))
    if interval.is_empty:
        raise PipelineError(f"the range from {interval.start} to {interval.end} is empty")
    return interval


def trailing(end: Time, minutes: int | str, buckets: int | str) -> Interval:
    """The bucket that holds `end`, or the present, and so many whole buckets before it."""
    width, count = _whole("minutes", minutes, least=1), _whole("buckets", buckets, least=0)
    at = str(end) if end else utcnow()
    return Interval(timemachine(at, width, -count), timemachine(at, width, 1))


def requested(dag: DAG, context: Context) -> Interval | None:
    """The `from` and `to` params if either is set, else a backfill run's period, else nothing."""
    start, end = (context["params"].get(name) for name in ("from", "to"))
    if start or end:
        with naming("params"):
            return between(start, end)
    run = context["dag_run"]
    if run.run_type != "backfill":
        return None
    if run.data_interval_start != run.data_interval_end:
        return between(run.data_interval_start, run.data_interval_end)
    return _period(dag, run.logical_date) if run.logical_date else None


def _period(dag: DAG, start: datetime) -> Interval:
    """A cron schedule's own data interval has no width, so the period runs to its next tick."""
    from airflow.sdk.timezone import coerce_datetime
    from airflow.timetables.base import TimeRestriction
    from airflow.timetables.interval import CronDataIntervalTimetable

    if not (expression := getattr(dag.timetable, "expression", None)):
        raise PipelineError("a backfill needs a cron schedule, or one with data intervals")
    run = CronDataIntervalTimetable(expression, dag.timezone).next_dagrun_info(
        last_automated_data_interval=None,
        restriction=TimeRestriction(coerce_datetime(start), latest=None, catchup=True),
    )
    assert run, "a cron schedule with no end always has a next run"
    return between(start, run.data_interval.end if run.data_interval else None)


def _whole(name: str, value: int | str, *, least: int) -> int:
    if not str(value).strip().isdecimal() or int(value) < least:
        raise PipelineError(f"{name} must be a whole number from {least} up, not {value!r}")
    return int(value)
