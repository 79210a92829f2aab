"""What a reader must make of a source's rows."""

from msgspec import Struct

from retally.pipeline import spec

PLACEHOLDER = "__debezium_unavailable_value"
"""What Debezium sends for a long value that has not changed."""


class Field(Struct, frozen=True, kw_only=True):
    """A declared column, and where its value comes from."""

    name: str
    type: str
    source: str
    """The header, or the dotted JSON path."""
    format: str | None = None
    optional: bool = False
    round: bool = False
    expr: str | None = None
    """DuckDB SQL over the fields before it. It has this field's type, and fails on overflow."""


class Shape(Struct, frozen=True, kw_only=True):
    fields: tuple[Field, ...]
    key: tuple[str, ...] = ()
    time: str | None = None
    log: str | spec.DeclaredLog | None = None
    """The change-log format, if the rows are operations."""
    log_table: str | None = None
