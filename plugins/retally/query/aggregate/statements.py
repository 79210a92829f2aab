"""The SELECT of a question's groups and totals, over its table or over a rollup."""

from collections.abc import Mapping, Sequence
from typing import cast

from retally.pipeline.compile_phoenix import refuse_reading
from retally.pipeline.plan import Columns, InPlace, Store
from retally.pipeline.sql import bucket_sql
from retally.pipeline.sql.aggregates import aggregate, summand_of_average
from retally.pipeline.sql.casts import without_negative_zero
from retally.pipeline.sql.compiled import AggregateFunction
from retally.pipeline.sql.terms import Term
from retally.pipeline.types import Value, quote
from retally.query.aggregate.answer import MAX_GROUPS
from retally.query.aggregate.question import Question
from retally.query.aggregate.summaries import ROWS, Summary, combiner
from retally.tables.feed import Feed
from retally.tables.in_place import select_events
from retally.tables.rollup_rows import RollupRows
from retally.warehouse.base import Warehouse
from retally.warehouse.scope import EVERYTHING, Scope


class Statements:
    def __init__(self, warehouse: Warehouse, question: Question) -> None:
        self._warehouse = warehouse
        self._question = question
        interval = question.interval
        self._scope = EVERYTHING if interval.is_unbounded else Scope.covering([interval])

    def over_table(self) -> str:
        question = self._question
        columns, field = question.subject.columns, question.field
        operand = self._term(field, columns) if field else self._sql("*", "bigint")
        totals = [self._total(function, operand) for function in question.totals]
        return self._select(
            self._table_rows(), columns, question.by, question.time, question.equal, totals
        )

    def over_summary(self, summary: Summary) -> str:
        question, rollup = self._question, summary.chain[-1]
        time = summary.time(question.time) if question.time else None
        scope = self._scope if time == rollup.store.time else EVERYTHING
        return self._select(
            RollupRows(self._warehouse, rollup, lambda _: "", ()).stored(scope),
            rollup.store.columns,
            summary.groups[question.by] if question.by else None,
            time,
            {summary.groups[column]: value for column, value in summary.equal.items()},
            [self._total(combiner(f), self._part(summary, f)) for f in question.totals],
        )

    def _table_rows(self) -> str:
        """Where it can, this reads only the range's partitions."""
        warehouse, question = self._warehouse, self._question
        relation = question.subject.relation
        if relation is None:
            return f"SELECT * FROM {warehouse.name(question.subject.name)}"
        scope = self._scope if question.time == relation.time else EVERYTHING
        refuse_reading([relation])
        origin: Store | InPlace = relation.origin
        if isinstance(origin, InPlace):
            return select_events(warehouse, origin, scope)
        return Feed(warehouse, relation, question.reads).rows(scope)

    def _part(self, summary: Summary, function: str) -> Term:
        """A total, for one of the rollup's rows."""
        field, columns = self._question.field, summary.chain[-1].store.columns
        if (function, field) in summary.totals:
            return self._term(summary.totals[function, field], columns)
        assert field
        group = self._term(summary.groups[field], columns)
        if function != "count":
            return group
        rows = self._term(summary.totals[ROWS], columns)
        return self._sql(f"CASE WHEN {group} IS NULL THEN 0 ELSE {rows} END", "bigint")

    def _total(self, function: str, operand: Term) -> str:
        if function == "sum" and self._question.function == "avg":
            operand = summand_of_average(operand)
        return aggregate(cast(AggregateFunction, function), operand).sql

    def _select(
        self,
        rows: str,
        columns: Columns,
        by: str | None,
        time: str | None,
        equal: Mapping[str, Value],
        totals: Sequence[str],
    ) -> str:
        groups = [self._term(by, columns).sql] if by else []
        if time and (buckets := self._question.buckets):
            groups.append(
                bucket_sql(buckets, self._term(time, columns).sql, self._warehouse.dialect)
            )
        return self._warehouse.sql(
            "aggregate/total_groups",
            rows=rows,
            groups=groups,
            totals=totals,
            equal={self._term(column, columns).sql: value for column, value in equal.items()},
            time=time,
            scope=self._scope,
            limit=MAX_GROUPS + 1,
        )

    def _term(self, column: str, columns: Columns) -> Term:
        """The engines hand over a float with different digits, but agree on it as a double."""
        term = self._sql(quote(column, self._warehouse.dialect), columns[column])
        return without_negative_zero(term.cast("double") if term.type == "float" else term)

    def _sql(self, sql: str, type_: str) -> Term:
        return Term(sql, type_, self._warehouse.dialect)
