"""Where each column of a copy lies in its Phoenix table, and what else the table needs."""

from dataclasses import dataclass

from xxhash import xxh3_64_hexdigest

from retally.errors import DataError, PipelineError
from retally.pipeline import spec
from retally.pipeline.compile_phoenix import TableName
from retally.pipeline.plan import Columns, Copy, Relation
from retally.pipeline.types import FLOATS, exact_digits
from retally.polled.phoenix_table import PhoenixTable, TypedColumn

DIGEST = "_KEY"
"""Stands for a key that has NULL, '' or nothing at all, none of which a primary key can hold."""
EMPTIES = "_EMPTY"
"""Names the columns of a row that hold '', which Phoenix does not tell from NULL."""

_KEY_BYTES = 32_000


def mark_of(database: str, copy: Copy) -> str:
    """The column that is true in each row that this copy wrote. Its own table declares it."""
    return "_RETALLY_" + xxh3_64_hexdigest(f"{database}.{copy.relation.name}".encode())[:8].upper()


def design(copy: Copy, target: spec.PhoenixTarget, mark: str) -> PhoenixTable:
    """The table that Retally makes. What it can of the key leads, for range scans."""
    relation, types = copy.relation, copy.relation.columns
    stamped = [str(relation.time)] if target.row_timestamp else []
    certain = {*copy.store.never_null, *stamped}
    key = [
        name
        for name in dict.fromkeys([*relation.key, *stamped])
        if types[name] == "string" or (name in certain and types[name] not in FLOATS)
    ]
    columns = [TypedColumn.holding(n.upper(), types[n], nullable=types[n] == "string") for n in key]
    if not key or any(name not in key or types[name] == "string" for name in relation.key):
        columns.append(TypedColumn(DIGEST, "CHAR", 32, nullable=False))
    primary = tuple(column.name for column in columns)
    columns += [
        TypedColumn.holding(name.upper(), t) for name, t in types.items() if name not in key
    ]
    columns += [TypedColumn(EMPTIES, "VARCHAR")] * ("string" in types.values())
    columns.append(TypedColumn(mark, "BOOLEAN"))
    return PhoenixTable(
        TableName.parse(target.table),
        {column.name: column for column in columns},
        key=primary,
        row_timestamp=stamped[0].upper() if stamped else None,
        salt=target.salt,
    )


@dataclass(frozen=True)
class Layout:
    table: PhoenixTable
    relation: Relation
    sources: dict[str, TypedColumn]
    """Phoenix's column for each of the relation's."""
    mark: TypedColumn

    @classmethod
    def of(cls, table: PhoenixTable, copy: Copy, target: spec.PhoenixTarget, mark: str) -> Layout:
        sources = {name: table.column(name) for name in copy.relation.columns}
        layout = cls(table, copy.relation, sources, TypedColumn(mark, "BOOLEAN"))
        if problem := layout._mismatch(target):
            advice = "alter the table, or drop it for the next run to make it again"
            raise PipelineError(f"{table.name} in Phoenix {problem}: {advice}")
        return layout

    @property
    def digest(self) -> TypedColumn | None:
        return self.table.columns.get(DIGEST)

    @property
    def empties(self) -> TypedColumn | None:
        return self.table.columns.get(EMPTIES)

    @property
    def texts(self) -> list[str]:
        return [name for name, type_ in self.relation.columns.items() if type_ == "string"]

    @property
    def longest_key_part(self) -> int:
        return _KEY_BYTES // sum(self.sources[name].name in self.table.key for name in self.texts)

    @property
    def dynamic(self) -> str | None:
        """The mark, where it is written without being declared."""
        return None if self.mark.name in self.table.columns else self.mark.name

    @property
    def columns(self) -> list[TypedColumn]:
        """Those that are written. The mark is last."""
        return [*self.sources.values(), *filter(None, (self.digest, self.empties)), self.mark]

    @property
    def types(self) -> Columns:
        """The warehouse's type for each of `columns`."""
        own = {column.name: self.relation.columns[name] for name, column in self.sources.items()}
        return {column.name: own.get(column.name, str(column.held)) for column in self.columns}

    def _mismatch(self, target: spec.PhoenixTarget) -> str | None:
        table, relation = self.table, self.relation
        key = {self.sources[name].name for name in relation.key}
        time = self.sources[relation.time].name if relation.time else None
        # An event's time never changes, so it may be in the primary key as well.
        allowed = {*key, time, DIGEST}
        if table.is_view:
            return "is not a plain table"
        if not allowed.issuperset(table.key) or not (DIGEST in table.key or key <= {*table.key}):
            return f"has the key ({', '.join(table.key)}), not ({', '.join(relation.key)})"
        if table.row_timestamp != (time if target.row_timestamp else None):
            return f"has {'a' if table.row_timestamp else 'no'} ROW_TIMESTAMP, unlike its settings"
        if target.salt and target.salt != table.salt:
            return f"has {table.salt or 'no'} salt buckets, not {target.salt}"
        if table.is_immutable and not relation.grows_only:
            return "has IMMUTABLE_ROWS, but these rows change"
        for name, column in self.sources.items():
            if not _is_alike(relation.columns[name], column):
                return f"has {column.name} as {column.declaration}, not {relation.columns[name]}"
        return None


def refuse_foreign(table: PhoenixTable, target: spec.PhoenixTarget, mark: str) -> None:
    if mark not in table.columns and not target.adopt:
        raise DataError(
            f"{table.name} is in Phoenix already, and Retally did not make it for this table. "
            "Publish under another name, or say `adopt: true` to write into it"
        )


def _is_alike(type_: str, column: TypedColumn) -> bool:
    """Whether a column is of a kind to hold a type's values. Each value is then checked too."""
    if exact_digits(type_):
        return column.type == "DECIMAL" or bool(exact_digits(column.held or ""))
    if type_ in FLOATS:
        return column.held in FLOATS
    return column.held == ("timestamp" if type_ == "date" else type_)
