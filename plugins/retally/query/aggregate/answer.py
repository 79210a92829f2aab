"""What an aggregate query answers, from the totals of its groups."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from retally.errors import PipelineError
from retally.pipeline.types import INTEGERS
from retally.query.aggregate.question import Question

MAX_GROUPS = 10_000


class Node(Struct, kw_only=True):
    """One group."""

    key: Any
    time: datetime | UnsetType | None = UNSET
    """With `every`, the start of its bucket, unless that is the key."""
    value: Any


class Answer(Struct, kw_only=True):
    """The groups, sorted by key and then by time. NULL comes first."""

    nodes: list[Node]
    as_of: datetime | None
    served_from: str
    dropped_before: datetime | UnsetType = UNSET
    """Present if `keep` has dropped rows that the range would have had."""


def check_groups(count: int) -> None:
    if count > MAX_GROUPS:
        raise PipelineError(
            f"the answer has more than {MAX_GROUPS:,} groups: narrow the range, add a filter, "
            "widen `every`, or group by a field with fewer values"
        )


def nodes_of(question: Question, rows: Iterable[Sequence[Any]]) -> list[Node]:
    """From rows of the groups (`by`, then the bucket) and the totals."""
    listed, width = list(rows), bool(question.by) + bool(question.buckets)
    check_groups(len(listed))
    # Sorted here, so that no engine's collation or place for NULL has a say.
    listed.sort(key=lambda row: [(value is not None, value) for value in row[:width]])
    return [
        Node(key=row[0], time=row[1] if width > 1 else UNSET, value=_value(question, *row[width:]))
        for row in listed
    ]


def _value(question: Question, total: Any, count: int | None = None) -> Any:
    if question.function == "avg":
        return float(total) / int(count) if count else None
    is_whole = (
        question.function == "count" or question.subject.columns[question.field or ""] in INTEGERS
    )
    # A rollup may have kept a sum of integers as a decimal.
    return int(total) if is_whole and total is not None else total
