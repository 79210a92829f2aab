"""Chooses what to read: the smallest rollup that is exact just now, else the table itself."""

from dataclasses import replace
from datetime import datetime

from msgspec import UNSET

from retally.errors import PipelineError
from retally.pipeline.buckets import Interval, utcnow
from retally.pipeline.plan import AnyTable, Pipeline, RollupTable, Store, ViewTable
from retally.query.aggregate.answer import Answer, nodes_of
from retally.query.aggregate.question import Question
from retally.query.aggregate.statements import Statements
from retally.query.aggregate.summaries import Summary, reweighted, summaries
from retally.tables.step import ledger_of
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Definition


def from_warehouse(warehouse: Warehouse, pipeline: Pipeline, question: Question) -> Answer:
    subject = question.subject
    as_of = _as_of(warehouse, pipeline, subject.owner)
    horizon = _horizon(warehouse, question)
    summary = _choose(warehouse, pipeline, question, horizon)
    if subject.relation and subject.relation.is_remote:
        if summary is None:
            raise PipelineError(
                f"the rows of {subject.name} stay in their source, and no rollup of it has this "
                "answer: add one, or ask for whole buckets"
            )
        as_of = ledger_of(warehouse, summary.chain[0].store).head.poll.polled_at
    statements = Statements(warehouse, _since(question, horizon))
    sql = statements.over_summary(summary) if summary else statements.over_table()
    return Answer(
        nodes=nodes_of(question, warehouse.query(sql).rows),
        as_of=as_of,
        served_from=summary.chain[-1].name if summary else subject.name,
        dropped_before=horizon or UNSET,
    )


def _choose(
    warehouse: Warehouse, pipeline: Pipeline, question: Question, horizon: datetime | None
) -> Summary | None:
    if question.is_reweighted:
        return reweighted(question)
    if horizon and question.time not in (None, question.subject.time):
        return None
    sizes = [
        (ledger_of(warehouse, summary.chain[-1].store).head.rows, -len(summary.chain), summary)
        for summary in summaries(pipeline, _since(question, horizon))
        if all(_is_current(warehouse, each) for each in summary.chain)
    ]
    return min(sizes, key=lambda size: size[:2])[2] if sizes else None


def _is_current(warehouse: Warehouse, rollup: RollupTable) -> bool:
    """Whether it is as the file defines it, and has taken in all of its input."""
    source, ledger = rollup.input.origin, warehouse.ledger(rollup.store)
    if ledger is None or ledger.head.definition != Definition.of(rollup.store):
        return False
    if not isinstance(source, Store):
        return ledger.head.filled
    return ledger.head.cursors.get(source.name) == ledger_of(warehouse, source).head.cursor


def _horizon(warehouse: Warehouse, question: Question) -> datetime | None:
    """The time before which `keep` has dropped rows, if the question reaches back past it."""
    relation = question.subject.relation
    if not (relation and isinstance(relation.origin, Store)):
        return None
    return question.reaching(ledger_of(warehouse, relation.origin).head.horizon)


def _since(question: Question, horizon: datetime | None) -> Question:
    """A rollup still counts the rows that its input has dropped, so only the rest are asked of."""
    if horizon is None or question.time not in (None, question.subject.time):
        return question
    interval = question.interval.intersect(Interval(horizon))
    return replace(question, time=question.subject.time, interval=interval)


def _as_of(warehouse: Warehouse, pipeline: Pipeline, table: AnyTable) -> datetime | None:
    """When a run last wrote to a table, or to any under a view. A source is read as it is now."""
    if table.stores:
        return ledger_of(warehouse, table.stores[-1]).head.committed_at
    if not isinstance(table, ViewTable):
        return utcnow()
    times = (_as_of(warehouse, pipeline, pipeline.tables[name]) for name in table.inputs)
    return max(filter(None, times), default=None)
