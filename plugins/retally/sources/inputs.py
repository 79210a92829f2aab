"""What must be taken from each row: the declared columns, and a change log's envelope."""

from retally.pipeline.shape import Shape
from retally.pipeline.spec import DeclaredLog
from retally.sources.scans import Input, fold

_DEBEZIUM_SOURCE = (
    *("lsn", "file", "pos", "row", "commit_lsn", "change_lsn", "event_serial_no"),
    *("ts_ms", "ts_us", "snapshot", "db", "schema", "table"),
)


def _debezium(path: str) -> tuple[str, ...]:
    return path, f"payload.{path}"


_ENVELOPES = {
    "oplog": (
        Input("_in_op", ("op",), required=True),
        Input("_in_seq", ("row_id",), "bigint", required=True),
        Input("_in_time", ("op_timestamp",), "timestamp"),
    ),
    "dms": (
        Input("_in_op", ("Op",)),
        Input("_in_seq", ("AR_H_CHANGE_SEQ",)),
        Input("_in_time", ("AR_H_COMMIT_TIMESTAMP", "AR_H_TIMESTAMP"), "timestamp"),
    ),
    "sqlserver": (
        Input("_in_op", ("__$operation",), required=True),
        Input("_in_lsn", ("__$start_lsn",), required=True),
        Input("_in_command", ("__$command_id",)),
        Input("_in_seqval", ("__$seqval",), required=True),
        Input("_in_time", ("tran_end_time",), "timestamp"),
    ),
    "debezium": (
        Input("_in_op", _debezium("op")),
        Input("_in_status", _debezium("status")),
        Input("_in_ddl", (*_debezium("ddl"), *_debezium("tableChanges"))),
        Input("_in_types", ("schema.fields",)),
        *(Input(f"_in_{name}", _debezium(f"source.{name}")) for name in _DEBEZIUM_SOURCE),
    ),
}


def log_format(shape: Shape) -> str | None:
    return "declared" if isinstance(shape.log, DeclaredLog) else shape.log


def inputs(shape: Shape) -> list[Input]:
    """The inputs for a shape. The field at position N is `_inN`, and its before-image `_oldN`."""
    sequence = shape.log.sequence if isinstance(shape.log, DeclaredLog) else ()
    found = []
    for position, field in enumerate(shape.fields):
        if field.expr:
            continue
        paths: tuple[str, ...] = (field.source,)
        if shape.log == "debezium":
            paths = _debezium(f"after.{field.source}")
            found.append(Input(f"_old{position}", _debezium(f"before.{field.source}"), field.type))
        # A Debezium delete has its key in the before-image, where a missing one is a bad row.
        deletes_need = field.name in (*shape.key, *sequence) and shape.log != "debezium"
        found.append(Input(f"_in{position}", paths, field.type, not field.optional, deletes_need))
    return [*found, *_envelope(shape)]


def _envelope(shape: Shape) -> list[Input]:
    if shape.log is None:
        return []
    sources = {field.name: field.source for field in shape.fields}
    if isinstance(shape.log, DeclaredLog):
        op = shape.log.op
        envelope = [Input("_in_op", (sources.get(op, op),), required=True)] if op else []
    else:
        envelope = list(_ENVELOPES[shape.log])
    if shape.log != "debezium" and "table_name" not in map(fold, sources.values()):
        envelope.append(Input("_in_table", ("table_name",)))
    return envelope
