"""A checked pipeline, with its names resolved and its expressions in the warehouse's dialect.

Everything that runs a pipeline starts from this plan, and needs no SQL parser.
"""

import glob
from pathlib import Path
from typing import Any

from msgspec import Struct

from retally.errors import unknown
from retally.pipeline import spec
from retally.pipeline.buckets import Buckets
from retally.pipeline.shape import Shape
from retally.pipeline.spec import Names
from retally.pipeline.types import Dialect

Columns = dict[str, str]
"""Names and their types, in order."""

STORE_SUFFIX = "__store"
PARTITION = "retally_part"
"""Hive's partition column. Hive would not list a folder whose name began with `_`."""
SEQUENCE = ("_seq", "_subseq")


class Plan(Struct, frozen=True, kw_only=True):
    """A part of the plan."""


class Store(Plan, frozen=True, kw_only=True, tag=True):
    """A storage table and its ledger."""

    name: str
    columns: Columns
    """Every column but `_batch`, which all stores have."""
    key: Names
    """The columns that identify a stored row."""
    definition: dict[str, Any]
    """The settings that give the stored rows their meaning."""
    time: str | None = None
    never_null: Names = ()
    visible: str | None = None
    """A condition that picks the rows that users see, if there are others."""
    hive: spec.HiveLayout | None = None
    followers: tuple[Store, ...] = ()
    """The stores that read this one's deltas."""
    copies: Names = ()
    """The published copies that read them."""
    recomputed: dict[str, str] = {}
    """The SQL of a log's computed columns, for the rows in which a placeholder is filled in."""

    @property
    def table(self) -> str:
        return self.name + STORE_SUFFIX

    @property
    def is_followed(self) -> bool:
        return bool(self.followers or self.copies)

    @property
    def kind(self) -> str:
        return str(self.definition["kind"])


class InPlace(Plan, frozen=True, kw_only=True, tag=True):
    """Events that stay in their source."""

    source: spec.TableSource | spec.PhoenixSource
    shape: Shape


class Relation(Plan, frozen=True, kw_only=True):
    """Rows that users can query by name, and that other tables can follow."""

    name: str
    columns: Columns
    origin: Store | InPlace
    key: Names = ()
    time: str | None = None
    where: str | None = None
    renamed: dict[str, str] = {}
    """The SQL over the stored row, for each column that is not stored under its own name."""
    grows_only: bool = False

    @property
    def is_remote(self) -> bool:
        """Whether its rows stay in Phoenix, so that the warehouse has no view of them."""
        origin = self.origin
        return isinstance(origin, InPlace) and isinstance(origin.source, spec.PhoenixSource)


class Copy(Plan, frozen=True, kw_only=True):
    """A relation, kept equal in an outside table."""

    name: str
    """Unique in the pipeline, and fit to be a task's id."""
    target: spec.Target
    store: Store
    relation: Relation
    """Events without a key are given the one that they are stored under."""


class Table(Plan, frozen=True, kw_only=True, tag_field="plan"):
    name: str
    kind: str
    inputs: Names = ()
    """The tables that must be refreshed first."""
    stores: tuple[Store, ...] = ()
    """In the order of their steps."""
    relations: tuple[Relation, ...] = ()
    """The table itself comes first."""
    copies: tuple[Copy, ...] = ()


class InputTable(Table, frozen=True, kw_only=True, tag="input"):
    settings: spec.Events | spec.Lookup | spec.Changes
    shape: Shape


class Part(Plan, frozen=True, kw_only=True):
    """One aggregate that a rollup stores, and from which it works out its measures."""

    name: str
    type: str
    function: str
    operand: str | None
    """SQL over an input row. `count(*)` has none."""
    aggregate: str
    """SQL over input rows, whose operand has been given this part's name."""
    combine: str | None
    """SQL over rows of parts, unless parts cannot be combined."""
    counted_by: str | None = None
    """The part that tells when a sum has lost its last value, and is NULL again."""
    column: str | None = None
    """The column whose values the operand has, if it only passes them on."""


class Join(Plan, frozen=True, kw_only=True):
    relation: Relation
    on: dict[str, str]
    """The input's column for each key column."""
    columns: dict[str, str]
    """The joined column for each name that it is given."""


class Pushdown(Plan, frozen=True, kw_only=True):
    """How Phoenix groups a rollup's events before they come to the warehouse."""

    columns: Names
    """The input's columns whose values the warehouse needs."""
    steps: tuple[int, int] | None
    """The seconds to which times before and since 1970 are floored, unless they must be exact."""
    pushed: dict[str, str | None]
    """The parts that Phoenix aggregates, each with its column. `count(*)` has none."""
    repeats: bool
    """Whether another part needs a row for each event."""


class RollupTable(Table, frozen=True, kw_only=True, tag="rollup"):
    settings: spec.Rollup
    input: Relation
    reads: Names
    """The input's columns that are used."""
    joins: tuple[Join, ...]
    where: str | None
    buckets: Buckets | None
    groups: dict[str, str]
    parts: tuple[Part, ...]
    row_count: str
    """The part that counts a group's rows."""
    measures: dict[str, str]
    """SQL over the parts, for each measure that is not itself a part."""
    unsummable: Names
    """The measures that would be wrong if added up."""
    pushdown: Pushdown | None = None
    plain_groups: dict[str, str] = {}
    """The group for each column that is grouped by as it is."""
    averages: dict[str, Names] = {}
    """The sum's part and the count's, for each measure that is just an average."""

    @property
    def store(self) -> Store:
        return self.stores[0]


class ViewTable(Table, frozen=True, kw_only=True, tag="view"):
    sql: str
    columns: Columns


AnyTable = InputTable | RollupTable | ViewTable


class Pipeline(Plan, frozen=True, kw_only=True):
    name: str
    path: str
    database: str
    settings: spec.PipelineFile
    tables: dict[str, AnyTable]
    """Each after its inputs."""
    catalog: dict[str, Columns]
    """Every name that users can query."""

    @property
    def dialect(self) -> Dialect:
        return self.settings.dialect

    @property
    def connections(self) -> Names:
        """The ids of all the connections that a run needs."""
        ends = [*self.settings.sources, *(c.target for t in self.tables.values() for c in t.copies)]
        named = [self.settings.warehouse, *(getattr(end, "connection", None) for end in ends)]
        return tuple(dict.fromkeys(filter(None, named)))

    def table(self, name: str) -> AnyTable:
        if name.lower() not in self.tables:
            raise unknown("table", name, self.tables).within(self.path)
        return self.tables[name.lower()]

    def downstream(self, name: str) -> list[AnyTable]:
        """A table and all that depend on it, each after its inputs."""
        reached = {self.table(name).name}
        for table in self.tables.values():
            if reached.intersection(table.inputs):
                reached.add(table.name)
        return [table for table in self.tables.values() if table.name in reached]

    def locate(self, place: str, *, pattern: bool = False) -> str:
        """A URL as it is, or a path from the pipeline file's folder."""
        if "://" in place:
            return place
        folder = str(Path(self.path).parent)
        return str(Path(glob.escape(folder) if pattern else folder, Path(place).expanduser()))
