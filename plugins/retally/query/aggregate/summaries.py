"""Works out, from the plan alone, which rollups could give a question's exact answer."""

from collections.abc import Iterator
from dataclasses import dataclass

from retally.pipeline.buckets import Buckets
from retally.pipeline.plan import Pipeline, RollupTable, Store
from retally.pipeline.sql import compile_scalar
from retally.pipeline.types import Dialect, Value, literal, quote
from retally.query.aggregate.question import Question

type Total = tuple[str, str | None]
"""A function and its column, in the table that is asked about."""
ROWS: Total = ("count", None)


def combiner(function: str) -> str:
    """The function that makes one total out of several."""
    return "sum" if function == "count" else function


@dataclass(frozen=True)
class Summary:
    """What a rollup knows of the table that is asked about, perhaps through other rollups."""

    chain: tuple[RollupTable, ...]
    """From the one that reads the table to the one that is to be read."""
    groups: dict[str, str]
    """Its name for each column whose values it keeps apart."""
    times: dict[str, tuple[str, Buckets]]
    """Its name for each column that it keeps only in buckets, and those buckets."""
    totals: dict[Total, str]
    """Its part for each total."""
    equal: dict[str, Value]
    """The filters that no `where` on the way has already applied."""

    def time(self, column: str) -> str:
        return self.groups.get(column) or self.times[column][0]

    def answers(self, question: Question) -> bool:
        grouped = {*self.equal, *filter(None, [question.by])}
        return (
            grouped <= self.groups.keys()
            and all(self._has_total(total, question.field) for total in question.totals)
            and self._keeps_time(question)
        )

    def _has_total(self, function: str, field: str | None) -> bool:
        """A group's own value is its least and greatest, and its rows tell its count."""
        of_group = field in self.groups and function != "sum"
        return (function, field) in self.totals or (
            of_group and (function != "count" or ROWS in self.totals)
        )

    def _keeps_time(self, question: Question) -> bool:
        if question.time is None or question.time in self.groups:
            return True
        if question.time not in self.times:
            return False
        _, own = self.times[question.time]
        edges = filter(None, (question.interval.start, question.interval.end))
        nests = question.buckets is None or own.nests_in(question.buckets)
        return nests and all(own.floor(edge) == edge for edge in edges)


def summaries(pipeline: Pipeline, question: Question) -> list[Summary]:
    """A rollup knows a source's rows only as last polled, so it serves only if nothing else can."""
    relation = question.subject.relation
    if not (relation and (isinstance(relation.origin, Store) or relation.is_remote)):
        return []
    found = _over(pipeline, question, None)
    return [summary for summary in found if summary.answers(question)]


def reweighted(question: Question) -> Summary:
    """A rollup's own rows, with the sum and the count behind one of its averages."""
    rollup = question.subject.rollup
    assert rollup
    assert question.field
    parts = zip(question.totals, rollup.averages[question.field], strict=True)
    totals: dict[Total, str] = {(total, question.field): part for total, part in parts}
    groups = {column: column for column in question.subject.columns}
    return Summary((rollup,), groups, {}, totals, question.equal)


def _over(pipeline: Pipeline, question: Question, below: Summary | None) -> Iterator[Summary]:
    name = below.chain[-1].name if below else question.subject.name
    for rollup in pipeline.tables.values():
        if not (isinstance(rollup, RollupTable) and rollup.input.name == name):
            continue
        if summary := _summary(rollup, question, below, pipeline.dialect):
            yield summary
            # What follows a rollup that closes its buckets does not see their adjustments.
            if rollup.settings.close_after is None:
                yield from _over(pipeline, question, summary)


def _summary(
    rollup: RollupTable, question: Question, below: Summary | None, dialect: Dialect
) -> Summary | None:
    """A join is on a key, and a left one, so it neither adds rows nor takes any away."""
    groups = below.groups if below else {column: column for column in question.subject.columns}
    equal = dict(below.equal if below else question.equal)
    if rollup.where:
        applied = (
            c for c in equal.keys() & groups if _is_where(rollup, groups[c], equal[c], dialect)
        )
        if (column := next(applied, None)) is None:
            return None
        del equal[column]
    kept, earlier = rollup.plain_groups, below.times if below else {}
    times = {c: (kept[name], own) for c, (name, own) in earlier.items() if name in kept}
    if rollup.buckets:
        names = groups | {column: name for column, (name, _) in earlier.items()}
        bucketed = (column for column, name in names.items() if name == rollup.store.time)
        times = {column: (names[column], rollup.buckets) for column in bucketed} | times
    return Summary(
        chain=(*below.chain, rollup) if below else (rollup,),
        groups={column: kept[name] for column, name in groups.items() if name in kept},
        times=times,
        totals=_totals(rollup, question, below),
        equal=equal,
    )


def _totals(rollup: RollupTable, question: Question, below: Summary | None) -> dict[Total, str]:
    parts = {(p.function, p.column): p.name for p in rollup.parts if p.column or not p.operand}
    if below:
        combined = {total: (combiner(total[0]), name) for total, name in below.totals.items()}
        return {total: parts[part] for total, part in combined.items() if part in parts}
    counts: dict[Total, str] = {("count", c): rollup.row_count for c in question.subject.never_null}
    return counts | parts


def _is_where(rollup: RollupTable, column: str, value: Value, dialect: Dialect) -> bool:
    """Whether a rollup's `where` is just this filter."""
    if not isinstance(value, str | int):
        return False
    text = f"{quote(column, 'hive')} = {literal(value, 'hive')}"
    return compile_scalar(text, rollup.input.columns, dialect).sql == rollup.where
