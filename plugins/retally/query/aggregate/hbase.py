"""Answers from HBase, in one pass that keeps two numbers a group."""

import decimal
import operator
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import UNSET

from retally.clients.connections import Lookup
from retally.clients.hbase import HBaseClient
from retally.errors import DataError, PipelineError
from retally.pipeline.buckets import utcnow
from retally.pipeline.plan import Copy, InputTable, Pipeline
from retally.pipeline.types import MAX_PRECISION
from retally.publish.hbase_read import Selection, read_copy, read_source
from retally.query.aggregate.answer import Answer, check_groups, nodes_of
from retally.query.aggregate.question import Question
from retally.tables.step import ledger_of
from retally.warehouse.base import Row
from retally.warehouse.connect import open_warehouse
from retally.warehouse.ledger import CopyState

_FOLDS: dict[str, Callable[[Any, Any], Any]] = {
    "sum": operator.add,
    "avg": operator.add,
    "min": min,
    "max": max,
}


def from_hbase(pipeline: Pipeline, question: Question, connections: Lookup) -> Answer:
    subject = question.subject
    copy, end = subject.hbase_copy, subject.hbase
    if end is None:
        raise PipelineError(f"store=hbase: {subject.name} has no HBase copy or source")
    if question.is_reweighted:
        raise PipelineError(
            f"store=hbase: '{question.field}' is an average, and its copy lacks the counts that "
            "weight it; leave `store` out"
        )
    as_of, horizon = _published(pipeline, copy, connections) if copy else (utcnow(), None)
    selection = Selection(question.reads, question.equal, question.time, question.interval)
    with HBaseClient(connections(end.connection)) as client:
        if copy:
            rows = read_copy(client, pipeline, copy, selection)
        else:
            assert isinstance(subject.owner, InputTable)
            rows = read_source(client, subject.owner, selection)
        nodes = nodes_of(question, total_groups(question, rows))
    return Answer(
        nodes=nodes,
        as_of=as_of,
        served_from=f"hbase:{end.table}",
        dropped_before=question.reaching(horizon) or UNSET,
    )


def total_groups(question: Question, rows: Iterable[Row]) -> Iterator[Row]:
    """The groups and their totals, from rows of the columns that the question reads."""
    by, time, field = (
        question.reads.index(name) if name else None
        for name in (question.by, question.time, question.field)
    )
    fold, buckets = _FOLDS.get(question.function), question.buckets
    groups: dict[Row, list[Any]] = {}
    with decimal.localcontext(prec=2 * MAX_PRECISION):
        for row in rows:
            key: Row = () if by is None else (row[by],)
            if buckets and time is not None:
                key += (row[time] and buckets.floor(row[time]),)
            if (state := groups.get(key)) is None:
                state = groups[key] = [None, 0]
                check_groups(len(groups))
            if (value := True if field is None else row[field]) is not None:
                state[0] = fold(state[0], value) if fold and state[1] else value
                state[1] += 1
    for key, (total, count) in groups.items():
        yield (*key, *(count if name == "count" else total for name in question.totals))


def _published(
    pipeline: Pipeline, copy: Copy, connections: Lookup
) -> tuple[datetime | None, datetime | None]:
    """The time of the batch that a copy has reached, and its horizon."""
    with open_warehouse(pipeline, connections, write=False, brief=True) as warehouse:
        ledger = ledger_of(warehouse, copy.store)
    head = ledger.head
    state = head.copies.get(copy.name, CopyState())
    if state.cursor is None:
        raise DataError(f"{copy.target.table} has not been published in full yet")
    times = {batch.number: batch.committed_at for batch in ledger.batches}
    is_current = state.cursor == head.cursor
    return head.committed_at if is_current else times.get(state.cursor.batch), state.horizon
