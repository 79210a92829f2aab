"""What compiling gives. Types are spelled as in pipeline/types.py."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

type Columns = Mapping[str, str]
type AggregateFunction = Literal["count", "sum", "min", "max", "count_distinct", "percentile"]


class Expression(Struct, frozen=True):
    sql: str
    type: str
    columns: frozenset[str]


class Aggregate(Struct, frozen=True):
    function: AggregateFunction
    argument: Expression | None  # None is count(*)
    type: str
    fraction: float | None = None


class Measure(Struct, frozen=True):
    expression: Expression  # over the columns that hold its aggregates
    aggregates: tuple[Aggregate, ...]
    bare: str | None  # the function, if the measure is just one call
    additive: bool  # whether it is free of averages, distinct counts and percentiles
    summed_columns: frozenset[str]  # the input columns under a sum or an average


class Query(Struct, frozen=True):
    sql: str
    tables: frozenset[str]
    columns: dict[str, str]  # a type may be "unknown"
