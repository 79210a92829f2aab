"""Checks and plans the tables that take rows from outside: events, lookups and changes."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from retally.errors import PipelineError, naming, unknown
from retally.pipeline import compile_hbase, spec
from retally.pipeline.buckets import Buckets, Span, parse_time
from retally.pipeline.compile_phoenix import TableName
from retally.pipeline.plan import SEQUENCE, Columns, InPlace, InputTable, Relation, Store
from retally.pipeline.shape import Field, Shape
from retally.pipeline.sql import compile_scalar
from retally.pipeline.types import Dialect, quote

_SORTS_BY_TIME = re.compile(r"[^%]*%Y([^%]*%m([^%]*%d([^%]*%H([^%]*%M)?)?)?)?[^%]*")
_POSITION = dict(zip(SEQUENCE, ("bigint", "string"), strict=True))
_LOG_COLUMNS = {"op": "string", "op_time": "timestamp", "op_rank": "bigint"}
_HISTORY_COLUMNS = {"valid_from": "timestamp", "valid_to": "timestamp"}
_REJECT_COLUMNS = {"file": "string", "line": "bigint", "reason": "string", "text": "string"}


def compile_input(
    name: str, table: spec.Events | spec.Lookup | spec.Changes, dialect: Dialect
) -> InputTable:
    columns = {column: settings.type for column, settings in table.columns.items()}
    require_columns("key", table.key, columns)
    with naming("source"):
        _check_source(table.source, table)
    stores: tuple[Store, ...]
    match table:
        case spec.Events():
            shape, stores, relations = _events(name, table, columns, dialect)
        case spec.Lookup():
            shape = Shape(fields=_fields(table, "duckdb"), key=table.key)
            stores = (_store(name, table, columns, table.key),)
            relations = (Relation(name=name, columns=columns, origin=stores[0], key=table.key),)
        case spec.Changes():
            shape, stores, relations = _changes(name, table, columns, dialect)
    return InputTable(
        name=name,
        kind=spec.tag_of(table),
        settings=table,
        shape=shape,
        stores=stores,
        relations=relations,
    )


def companions(table: InputTable) -> dict[str, Columns]:
    """The views that come with a table, besides its relations."""
    views = {f"{table.name}_rejects": _REJECT_COLUMNS} if table.stores else {}
    if table.kind == "changes":
        views[f"{table.name}_history"] = table.relations[0].columns | _HISTORY_COLUMNS
    return views


def as_json(settings: object) -> Any:
    """Settings as they come back from the ledger, so that the two can be compared."""
    return msgspec.json.decode(msgspec.json.encode(settings))


def require_columns(key: str, names: Iterable[str], columns: Columns) -> None:
    seen = set()
    for name in names:
        if name not in columns:
            raise unknown("column", name, columns).within(key)
        if name in seen:
            raise PipelineError(f"{key}: '{name}' is given twice")
        seen.add(name)


def require_time(key: str, name: str, columns: Columns) -> None:
    require_columns(key, [name], columns)
    if columns[name] != "timestamp":
        raise PipelineError(
            f"{key}: '{name}' is a {columns[name]}; declare it as a timestamp "
            "(a date reads as its midnight)"
        )


def _fields(table: spec.Input, dialect: Dialect) -> tuple[Field, ...]:
    fields: list[Field] = []
    for name, column in table.columns.items():
        expr = None
        with naming(f"columns: {name}"):
            is_base64 = column.format == "base64" and column.type.startswith("decimal")
            if column.format and column.type not in ("timestamp", "date") and not is_base64:
                raise PipelineError(
                    "`format` is for a timestamp or a date, or base64 for a decimal"
                )
            if column.expr is not None:
                if column.source or column.format:
                    raise PipelineError(
                        "a column with `expr` is not read: drop `from` and `format`"
                    )
                earlier = {field.name: field.type for field in fields}
                expr = compile_scalar(column.expr, earlier, dialect, as_type=column.type).sql
        read_as: dict[str, Any] = {"name": name, "source": column.source or name, "expr": expr}
        fields.append(Field(**msgspec.structs.asdict(column) | read_as))
    if all(field.expr for field in fields):
        raise PipelineError("columns: needs a column that is read from the source")
    return tuple(fields)


def _check_source(source: spec.Source, table: spec.Input) -> None:
    if isinstance(source, spec.FileSource):
        Buckets.parse("1d", source.timezone)
        if source.on_change == "replace" and not (isinstance(table, spec.Events) and not table.key):
            raise PipelineError(
                "`on_change: replace` is for events without a key; "
                "rows that get corrected belong in a changes table"
            )
        return
    for key in ("lookback", "sweep", "retains", "since"):
        if (value := getattr(source, key)) is not None:
            with naming(key):
                parse_time(value) if key == "since" else Span.parse(value)
    if isinstance(source, spec.HBaseSource):
        compile_hbase.check_source(source, table)
    is_copied = isinstance(source, spec.SqlSource | spec.CassandraSource)
    if is_copied and isinstance(table, spec.Events) and not table.key:
        raise PipelineError("rows are read more than once from it, so the table needs a `key`")
    if isinstance(source, spec.PhoenixSource):
        TableName.parse(source.table)
    if isinstance(source, spec.TableSource):
        _check_table_source(source)


def _check_table_source(source: spec.TableSource) -> None:
    if source.table.count(".") != 1:
        raise PipelineError(f"table: write '{source.table}' as DATABASE.NAME")
    if source.partition and not _SORTS_BY_TIME.fullmatch(source.partition.format):
        raise PipelineError(
            "partition: format: must sort as its times do, such as %Y-%m-%d or %Y%m%d%H"
        )


def _store(name: str, table: spec.Input, columns: Columns, key: spec.Names, **more: Any) -> Store:
    if table.hive:
        require_columns("hive: clustered_by", table.hive.clustered_by, columns)
    definition = {
        "kind": spec.tag_of(table),
        "key": sorted(table.key),  # type: ignore[attr-defined]
        "time": getattr(table, "time", None),
        "log": as_json(getattr(table, "log", None)),
        "computed": {name: column.expr for name, column in table.columns.items() if column.expr},
    }
    defaults = {"never_null": key, "definition": definition}
    return Store(name=name, columns=columns, key=key, hive=table.hive, **defaults | more)  # type: ignore[arg-type]


_Planned = tuple[Shape, tuple[Store, ...], tuple[Relation, ...]]


def _events(name: str, table: spec.Events, columns: Columns, dialect: Dialect) -> _Planned:
    require_time("time", table.time, columns)
    source = table.source
    in_place = isinstance(source, spec.TableSource | spec.PhoenixSource)
    fields = _fields(table, dialect if in_place else "duckdb")
    shape = Shape(fields=fields, key=table.key, time=table.time)
    if table.keep is not None:
        with naming("keep"):
            if not Span.parse(table.keep):
                raise PipelineError("must be longer than 0")
    origin: Store | InPlace
    if isinstance(source, spec.TableSource | spec.PhoenixSource):
        _check_in_place(table)
        origin = InPlace(source=source, shape=shape)
    elif table.key:
        origin = _store(name, table, columns, table.key, time=table.time)
    else:
        # A row without a key is known by where it came from, so that its file can be replaced.
        provenance = {"_digest": "string", "_row": "bigint"}
        origin = _store(name, table, columns | provenance, tuple(provenance), time=table.time)
    relation = Relation(
        name=name,
        columns=columns,
        origin=origin,
        key=table.key,
        time=table.time,
        grows_only=getattr(source, "on_change", "hold") == "hold",
    )
    return shape, (origin,) if isinstance(origin, Store) else (), (relation,)


def _check_in_place(table: spec.Events) -> None:
    if table.keep:
        raise PipelineError(
            "keep: Retally drops no rows from a source; say that the source forgets with `retains`"
        )
    for name, column in table.columns.items():
        if column.format or column.round:
            raise PipelineError(
                f"columns: {name}: a table that is read in place takes no `format` or `round`; "
                "read the column with its own type, and convert it with `expr`"
            )


def _changes(name: str, table: spec.Changes, columns: Columns, dialect: Dialect) -> _Planned:
    for column in columns.keys() & (_LOG_COLUMNS | _HISTORY_COLUMNS):
        raise PipelineError(
            f"columns: '{column}' is a column of {name}_log or {name}_history. The envelope's "
            f"fields need no declaring; give one of the table's own another name, with `from`"
        )
    if isinstance(table.log, spec.DeclaredLog):
        require_columns("log: sequence", table.log.sequence, columns)
        if table.log.time:
            require_time("log: time", table.log.time, columns)
    if table.snapshot:
        with naming("snapshot"):
            _check_source(table.snapshot, table)
    shape = Shape(
        fields=_fields(table, "duckdb"), key=table.key, log=table.log, log_table=table.log_table
    )
    computed = _fields(table, dialect) if table.log == "debezium" else ()
    log = _store(
        f"{name}_log",
        table,
        columns | _POSITION | {"_op": "string", "_op_time": "timestamp"},
        (*table.key, *SEQUENCE),
        time="_op_time",
        never_null=SEQUENCE,  # A truncate has no key.
        recomputed={f.name: f.expr for f in computed if f.expr and f.name not in table.key},
    )
    live = f"NOT {quote('_deleted', dialect)}"
    state = _store(
        name, table, columns | _POSITION | {"_deleted": "boolean"}, table.key, visible=live
    )
    relations = (
        Relation(name=name, columns=columns, origin=state, key=table.key, where=live),
        Relation(
            name=log.name,
            columns=_LOG_COLUMNS | columns,
            origin=log,
            time="op_time",
            renamed={column: quote(f"_{column}", dialect) for column in ("op", "op_time")},
            grows_only=True,
        ),
    )
    return shape, (log, state), relations
