"""Checks the settings of HBase copies and sources."""

import re

from msgspec import Struct

from retally.errors import PipelineError, naming, unknown
from retally.pipeline import spec
from retally.pipeline.buckets import Buckets
from retally.pipeline.plan import AnyTable, Relation, RollupTable

_QUANTUM = re.compile(r"quantum\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)")
_TABLE = re.compile(r"(\w+:)?\w[\w.-]*", re.ASCII)
_FAMILY = re.compile(r"\w[\w.-]*", re.ASCII)
_OVERLAY = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_SEPARATOR = re.compile(r"[^0-9A-Za-z\\]+")


class KeyPart(Struct, frozen=True):
    """A column of a row key, or the start of the quantum that its time falls in."""

    column: str
    quantum: Buckets | None = None

    @classmethod
    def parse(cls, text: str) -> KeyPart:
        text = text.strip().lower()
        if found := _QUANTUM.fullmatch(text):
            return cls(found[1], Buckets.parse(found[2]))
        if "(" in text:
            raise PipelineError(f"""write '{text}' in quotes, as "quantum(COLUMN, 1d)\"""")
        return cls(text)


def key_parts(target: spec.HBaseTarget, relation: Relation) -> tuple[KeyPart, ...]:
    return tuple(map(KeyPart.parse, target.row_key)) or tuple(map(KeyPart, relation.key))


def check_target(
    target: spec.HBaseTarget, table: AnyTable, relation: Relation, settings: spec.PipelineFile
) -> None:
    _check_names(target)
    with naming("row_key"):
        _check_row_key(key_parts(target, relation), table, relation)
    for column in target.indexes:
        if column not in relation.columns:
            raise unknown("column", column, relation.columns).within("indexes")
    if target.overlay is not None:
        with naming("overlay"):
            _check_overlay(target.overlay, target, relation, settings)


def check_source(source: spec.HBaseSource, table: spec.Input) -> None:
    _check_names(source)
    if isinstance(table, spec.Events):
        raise PipelineError("HBase's rows can change: read them into a changes table or a lookup")
    if isinstance(table, spec.Changes) and source is table.source and table.log != "oplog":
        raise PipelineError("HBase's rows are ordered by their cells' times: leave out `log`")


def _check_names(end: spec.HBaseTarget | spec.HBaseSource) -> None:
    allowed = "letters, digits, _ . and -"
    if not _TABLE.fullmatch(end.table):
        raise PipelineError(f"table: '{end.table}' must be NAME or NAMESPACE:NAME, of {allowed}")
    if not _FAMILY.fullmatch(end.family):
        raise PipelineError(f"family: '{end.family}' must be of {allowed}")
    if not _SEPARATOR.fullmatch(end.separator):
        raise PipelineError("separator: it cannot be empty, or hold a letter, digit or backslash")


def _check_row_key(parts: tuple[KeyPart, ...], table: AnyTable, relation: Relation) -> None:
    """Two rows with one row key would be one row, so it must follow from the table's own key."""
    whole = set()
    for part in parts:
        if (type_ := relation.columns.get(part.column)) is None:
            raise unknown("column", part.column, relation.columns)
        if part.quantum and type_ not in ("timestamp", "date"):
            raise PipelineError(f"a quantum is of a timestamp or a date; {part.column} is {type_}")
        steps = Buckets.parse("1d") if type_ == "date" else None
        if isinstance(table, RollupTable) and part.column == relation.time:
            steps = table.buckets
        if not part.quantum or (steps and part.quantum.nests_in(steps)):
            whole.add(part.column)
    if lacking := [column for column in relation.key if column not in whole]:
        hint = ", or give the table a `key`" if lacking[0].startswith("_") else ""
        raise PipelineError(f"it must identify a row: add {', '.join(lacking)}{hint}")


def _check_overlay(
    name: str, target: spec.HBaseTarget, relation: Relation, settings: spec.PipelineFile
) -> None:
    if not settings.warehouse:
        raise PipelineError("it is a Hive table, so the pipeline needs a `warehouse`")
    if not _OVERLAY.fullmatch(name):
        raise PipelineError(f"'{name}' must be of lower-case letters, digits and single _")
    tables = [table for table in settings.tables.values() if isinstance(table, spec.Stored)]
    overlays = [getattr(each, "overlay", None) for table in tables for each in table.publish]
    stem, _, suffix = name.rpartition("_")
    is_companion = stem in settings.tables and suffix in (
        "log",
        "history",
        "rejects",
        "adjustments",
    )
    if name in settings.tables or is_companion or overlays.count(name) > 1:
        raise PipelineError(f"the name '{name}' is taken")
    if target.encoding == "binary" and any("decimal" in t for t in relation.columns.values()):
        raise PipelineError("Hive cannot read a binary decimal: leave out `encoding`")
