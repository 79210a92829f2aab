"""Hive SQL from users, checked and compiled so that DuckDB and Hive give one answer.

This package is the only importer of sqlglot, which loads when something is first compiled.
"""

from collections.abc import Callable, Mapping

from retally.pipeline.sql.aggregates import aggregate_sql
from retally.pipeline.sql.buckets import bucket_sql
from retally.pipeline.sql.compiled import Aggregate, Columns, Expression, Measure, Query
from retally.pipeline.types import Dialect

__all__ = [
    "Aggregate",
    "Expression",
    "Measure",
    "Query",
    "aggregate_sql",
    "bucket_sql",
    "compile_measure",
    "compile_scalar",
    "translate_query",
]


def compile_scalar(
    text: str, columns: Columns, dialect: Dialect, as_type: str | None = None
) -> Expression:
    """An expression over one row. With `as_type`, a value that does not fit that type fails."""
    from retally.pipeline.sql.expressions import ScalarCompiler

    return ScalarCompiler(columns, dialect).expression(text, as_type)


def compile_measure(
    text: str, columns: Columns, dialect: Dialect, name_of: Callable[[Aggregate], str]
) -> Measure:
    """An expression over aggregates, each of which becomes the column `name_of(aggregate)`."""
    from retally.pipeline.sql.expressions import MeasureCompiler

    return MeasureCompiler(columns, dialect, name_of).measure(text)


def translate_query(
    text: str,
    tables: Mapping[str, Columns],
    dialect: Dialect,
    database: str | None = None,
    *,
    strict: bool = False,
) -> Query:
    """One read-only SELECT. Unless `strict`, unknown columns are left for the engine to judge."""
    from retally.pipeline.sql.queries import QueryTranslator

    return QueryTranslator(tables, dialect, database, strict).translate(text)
