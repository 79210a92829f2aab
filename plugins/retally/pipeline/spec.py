"""The pipeline file as users write it, with its short forms spelled out."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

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


class Connected(Polled, frozen=True, kw_only=True):
    """A table behind a connection, which the file gives under the service's name."""

    connection: str


class SqlSource(Connected, frozen=True, kw_only=True, tag="sql"):
    connection: str = field(name="sql")


class CassandraSource(Connected, frozen=True, kw_only=True, tag="cassandra"):
    connection: str = field(name="cassandra")
    partition: Partition | None = None


class PhoenixSource(Connected, frozen=True, kw_only=True, tag="phoenix"):
    connection: str = field(name="phoenix")


class HBaseSource(Connected, frozen=True, kw_only=True, tag="hbase"):
    connection: str = field(name="hbase")
    family: str = "cf1"
    separator: str = "|"
    encoding: Literal["text", "binary"] = "text"


Source = FileSource | TableSource | SqlSource | CassandraSource | PhoenixSource | HBaseSource


class Published(Model, frozen=True, kw_only=True, tag_field="via"):
    connection: str
    table: str
    of: Literal["adjustments"] | None = None
    adopt: bool = False


class SqlTarget(Published, frozen=True, kw_only=True, tag="sql"):
    connection: str = field(name="sql")


class PhoenixTarget(Published, frozen=True, kw_only=True, tag="phoenix"):
    connection: str = field(name="phoenix")
    salt: Annotated[int, Meta(ge=1, le=256)] | None = None
    row_timestamp: bool = False


class HBaseTarget(Published, frozen=True, kw_only=True, tag="hbase"):
    connection: str = field(name="hbase")
    family: str = "cf1"
    separator: str = "|"
    encoding: Literal["text", "binary"] = "text"
    row_key: Names = ()
    salt: Annotated[int, Meta(ge=1, le=256)] | None = None
    indexes: Names = ()
    overlay: str | None = None


Target = SqlTarget | PhoenixTarget | HBaseTarget


def tag_of(model: Model) -> str:
    """The kind of a table, or the service of a source or a target."""
    return str(model.__struct_config__.tag)


class HiveLayout(Model, frozen=True, kw_only=True):
    clustered_by: Names
    buckets: Positive


class Stored(Model, frozen=True, kw_only=True, tag_field="kind"):
    """A table that holds rows."""

    hive: HiveLayout | None = None
    publish: tuple[Target, ...] = ()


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


class Dag(Model, frozen=True, kw_only=True):
    """Arguments for the DAG and its tasks, under Airflow's names. None leaves a default alone."""

    description: str | None = None
    dag_display_name: str | None = None
    doc_md: str | None = None
    tags: Names = ()
    owner_links: dict[str, str] | None = None
    access_control: dict[str, list[str] | dict[str, list[str]]] | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    catchup: bool | None = None
    is_paused_upon_creation: bool | None = None
    max_active_runs: Positive | None = None
    max_active_tasks: Positive | None = None
    max_consecutive_failed_dag_runs: Annotated[int, Meta(ge=0)] | None = None
    dagrun_timeout: timedelta | None = None

    owner: str | None = None
    retries: Annotated[int, Meta(ge=0)] | None = None
    retry_delay: timedelta | None = None
    retry_exponential_backoff: Annotated[float, Meta(ge=0)] | None = None
    max_retry_delay: timedelta | None = None
    execution_timeout: timedelta | None = None
    email: Names | None = None
    email_on_failure: bool | None = None
    email_on_retry: bool | None = None
    pool: str | None = None
    pool_slots: Positive | None = None
    priority_weight: int | None = None
    weight_rule: Literal["downstream", "upstream", "absolute"] | None = None
    queue: str | None = None
    executor: str | None = None
    run_as_user: str | None = None


class PipelineFile(Model, frozen=True, kw_only=True):
    tables: Annotated[dict[str, Table], Meta(min_length=1)]
    schedule: str | Names | None = "@hourly"
    warehouse: str | None = None
    staging: str | None = None
    database: str | None = None
    hive_conf: dict[str, str] = {}
    dag: Dag = Dag()

    @property
    def dialect(self) -> Dialect:
        return "hive" if self.warehouse else "duckdb"

    @property
    def sources(self) -> list[Source]:
        tables = self.tables.values()
        snapshots = (table.snapshot for table in tables if isinstance(table, Changes))
        return [*(t.source for t in tables if isinstance(t, Input)), *filter(None, snapshots)]
