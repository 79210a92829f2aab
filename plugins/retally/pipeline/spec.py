"""The pipeline file as users write it, with its short forms spelled out."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from retally.pipeline.types import Dialect

Names = tuple[str, ...]
Positive = Annotated[int, Meta(ge=1)]


class Model(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A mapping in the pipeline file."""


class Column(Model, frozen=True, kw_only=True):
    type: str
    source: str | None = field(default=None, name="from")
    format: str | None = None
    optional: bool = False
    round: bool = False
    expr: str | None = None


# A source or a target is told apart by the one key that names it, which becomes its `via` tag.


class FileSource(Model, frozen=True, kw_only=True, tag_field="via", tag="files"):
    files: str
    format: Literal["csv", "json", "parquet"] | None = None
    fields: Names | None = None
    delimiter: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] = "."
    nulls: Names = ()
    records: str | None = None
    timezone: str = "UTC"
    on_change: Literal["hold", "replace"] = "hold"


class Polled(Model, frozen=True, kw_only=True, tag_field="via"):
    table: str
    lookback: str = "60m"
    sweep: str = "24h"
    since: str | None = None
    retains: str | None = None


class Partition(Model, frozen=True, kw_only=True):
    column: str
    format: str = "%Y-%m-%d"


class TableSource(Polled, frozen=True, kw_only=True, tag="table"):
    partition: Partition | None = None


Source = FileSource | TableSource


class HiveLayout(Model, frozen=True, kw_only=True):
    clustered_by: Names
    buckets: Positive


class Stored(Model, frozen=True, kw_only=True, tag_field="kind"):
    """A table that holds rows."""

    hive: HiveLayout | None = None


class Input(Stored, frozen=True, kw_only=True):
    """A table that takes its rows from outside the pipeline."""

    source: Source
    columns: dict[str, Column]
    on_bad_row: Literal["hold", "reject"] = "hold"


class Events(Input, frozen=True, kw_only=True, tag="events"):
    time: str
    key: Names = ()
    keep: str | None = None


class Lookup(Input, frozen=True, kw_only=True, tag="lookup"):
    key: Annotated[Names, Meta(min_length=1)]


class DeclaredLog(Model, frozen=True, kw_only=True):
    sequence: Annotated[Names, Meta(min_length=1)]
    op: str | None = None
    time: str | None = None


class Changes(Input, frozen=True, kw_only=True, tag="changes"):
    key: Annotated[Names, Meta(min_length=1)]
    log: Literal["oplog", "debezium", "dms", "sqlserver"] | DeclaredLog = "oplog"
    log_table: str | None = None
    snapshot: Source | None = None


class Join(Model, frozen=True, kw_only=True):
    table: str
    using: Names | None = None
    prefix: str | None = field(default=None, name="as")


class Rollup(Stored, frozen=True, kw_only=True, tag="rollup"):
    input: str = field(name="from")
    measures: Annotated[dict[str, str], Meta(min_length=1)]
    every: str | None = None
    time: str | None = None
    timezone: str = "UTC"
    by: tuple[str | dict[str, str], ...] = ()
    join: tuple[Join, ...] = ()
    where: str | None = None
    close_after: str | None = None


class View(Model, frozen=True, kw_only=True, tag_field="kind", tag="view"):
    sql: str


Table = Events | Lookup | Changes | Rollup | View


class PipelineFile(Model, frozen=True, kw_only=True):
    tables: Annotated[dict[str, Table], Meta(min_length=1)]
    schedule: str | Names | None = "@hourly"
    warehouse: str | None = None
    staging: str | None = None
    database: str | None = None
    hive_conf: dict[str, str] = {}
    dag: dict[str, Any] = {}

    @property
    def dialect(self) -> Dialect:
        return "hive" if self.warehouse else "duckdb"
