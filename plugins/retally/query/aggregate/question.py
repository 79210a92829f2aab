"""An aggregate query, checked against its pipeline."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast, get_args

from retally.errors import PipelineError, naming
from retally.pipeline.buckets import Buckets, Interval, parse_time
from retally.pipeline.plan import Pipeline
from retally.pipeline.types import Value, is_numeric
from retally.query.aggregate.values import typed
from retally.query.subject import Subject, known

Function = Literal["sum", "avg", "count", "min", "max"]
FUNCTIONS: tuple[Function, ...] = get_args(Function)
type Parameters = Iterable[tuple[str, str]]

ALL_ROWS = "*"
FILTER_PREFIX = "eq."
"""Marks a filter on a column that is named like an option."""
OPTIONS = {
    "from": "The start of the range: an ISO 8601 date or time, in UTC unless it has an offset.",
    "to": "The end of the range, which is left out.",
    "every": "Also groups by time, in buckets such as `5m`, `1h`, `1d` or `1mo`.",
    "timezone": "The zone whose calendar `every` follows. By default UTC, or a rollup's own.",
    "time": "The column that `from`, `to` and `every` are of. By default, the table's time.",
    "store": "`hbase` reads the table's HBase copy or source, and not the warehouse.",
}


@dataclass(frozen=True, kw_only=True)
class Question:
    subject: Subject
    function: Function
    field: str | None
    """None counts rows."""
    by: str | None
    """None if the buckets are the only groups."""
    equal: dict[str, Value]
    time: str | None
    """None unless there is a range, or there are buckets."""
    interval: Interval
    buckets: Buckets | None
    store: str

    @property
    def totals(self) -> tuple[Function, ...]:
        """What must be known of each group."""
        return ("sum", "count") if self.function == "avg" else (self.function,)

    @property
    def is_reweighted(self) -> bool:
        """Whether it averages a rollup's average, which must be weighted by the rows behind it."""
        rollup = self.subject.rollup
        return rollup is not None and self.function == "avg" and self.field in rollup.averages

    @property
    def reads(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.by, self.time, self.field, *self.equal))))

    def reaching(self, horizon: datetime | None) -> datetime | None:
        """The time before which `keep` has dropped rows, unless the range has none of them."""
        start = self.interval.start if self.time == self.subject.time else None
        return None if horizon and start and start >= horizon else horizon


def parse_question(pipeline: Pipeline, path: str, parameters: Parameters) -> Question:
    match path.strip("/").split("/"):
        case [table, function_name, field_name, "by", by_name]:
            subject = Subject.named(pipeline, table)
        case _:
            raise PipelineError(f"write '{path}' as TABLE/FUNCTION/FIELD/by/FIELD")
    function = cast(Function, known("function", function_name, FUNCTIONS))
    field, by = _field(subject, function, field_name), subject.column(by_name)
    options, equal = _split(subject, parameters)
    interval, buckets = _interval(options), _buckets(subject, options)
    is_timed = buckets or not interval.is_unbounded or "time" in options
    time = _time(subject, options.get("time"), by) if is_timed else None
    return Question(
        subject=subject,
        function=function,
        field=field,
        by=None if buckets and by == time else by,
        equal=equal,
        time=time,
        interval=interval,
        buckets=buckets,
        store=known("store", options.get("store", "warehouse"), ("warehouse", "hbase")),
    )


def _field(subject: Subject, function: Function, name: str) -> str | None:
    if name == ALL_ROWS and function == "count":
        return None
    field, rollup = subject.column(name), subject.rollup
    if function not in ("sum", "avg"):
        return field
    if not is_numeric(type_ := subject.columns[field]):
        raise PipelineError(f"{function} needs a number, and '{field}' is a {type_}")
    if (
        rollup
        and field in rollup.unsummable
        and (function == "sum" or field not in rollup.averages)
    ):
        raise PipelineError(
            f"'{field}' is an average, a distinct count or a percentile, so its {function} "
            f"would mislead; ask {rollup.input.name} instead"
        )
    return field


def _split(subject: Subject, parameters: Parameters) -> tuple[dict[str, str], dict[str, Value]]:
    """The options, and the value that each filtered column must have."""
    options: dict[str, str] = {}
    equal: dict[str, Value] = {}
    for given, text in parameters:
        name = given.lower()
        if name in OPTIONS and name not in options:
            options[name] = text
        elif (
            name in OPTIONS or (column := subject.column(name.removeprefix(FILTER_PREFIX))) in equal
        ):
            raise PipelineError(f"'{given}' is given twice")
        else:
            with naming(column):
                equal[column] = typed(text, subject.columns[column])
    return options, equal


def _interval(options: dict[str, str]) -> Interval:
    def bound(name: str) -> datetime | None:
        with naming(name):
            return parse_time(options[name]) if name in options else None

    interval = Interval(bound("from"), bound("to"))
    if interval.is_empty:
        raise PipelineError(f"the range from {interval.start} to {interval.end} is empty")
    return interval


def _buckets(subject: Subject, options: dict[str, str]) -> Buckets | None:
    if "every" not in options:
        if "timezone" in options:
            raise PipelineError("`timezone` describes buckets, so it needs `every`")
        return None
    own = subject.rollup.buckets if subject.rollup else None
    with naming("every"):
        zone = options.get("timezone", own.timezone if own else "UTC")
        buckets = Buckets.parse(options["every"], zone)
        if own and "time" not in options and not own.nests_in(buckets):
            raise PipelineError(
                f"the buckets of {subject.name} ({own.every}, {own.timezone}) do not nest "
                "exactly in these; ask a finer table"
            )
    return buckets


def _time(subject: Subject, named: str | None, by: str) -> str:
    if named is not None:
        return known("timestamp", named, subject.times)
    if time := subject.time or (by if by in subject.times else None):
        return time
    hint = f"name one with time= ({', '.join(subject.times)})" if subject.times else "it has none"
    raise PipelineError(f"`from`, `to` and `every` need a time column of {subject.name}: {hint}")
