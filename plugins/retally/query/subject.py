"""A table, view or companion, as users query it by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from retally.errors import PipelineError, unknown
from retally.pipeline import spec
from retally.pipeline.plan import (
    AnyTable,
    Columns,
    Copy,
    InputTable,
    Pipeline,
    Relation,
    RollupTable,
)
from retally.pipeline.sql.terms import UNKNOWN


@dataclass(frozen=True)
class Subject:
    """Something that users can query by name."""

    name: str
    columns: Columns
    owner: AnyTable
    relation: Relation | None
    """Views, histories and rejects have none."""

    @classmethod
    def named(cls, pipeline: Pipeline, name: str) -> Subject:
        name = known("table", name, pipeline.catalog)
        owner = pipeline.tables.get(name) or pipeline.tables[name.rpartition("_")[0]]
        relation = next((each for each in owner.relations if each.name == name), None)
        return cls(name, pipeline.catalog[name], owner, relation)

    @property
    def times(self) -> list[str]:
        return [column for column, type_ in self.columns.items() if type_ == "timestamp"]

    @property
    def time(self) -> str | None:
        if self.relation and self.relation.time:
            return self.relation.time
        return self.times[0] if len(self.times) == 1 else None

    @property
    def never_null(self) -> list[str]:
        """A row without its key or its time is not loaded."""
        if not (self.relation and self.owner.stores) or self.name != self.owner.name or self.rollup:
            return []
        return list(filter(None, (*self.relation.key, self.relation.time)))

    @property
    def rollup(self) -> RollupTable | None:
        is_rollup = isinstance(self.owner, RollupTable) and self.owner.name == self.name
        return cast(RollupTable, self.owner) if is_rollup else None

    @property
    def hbase_copy(self) -> Copy | None:
        own = (copy for copy in self.owner.copies if copy.relation.name == self.name)
        return next((copy for copy in own if isinstance(copy.target, spec.HBaseTarget)), None)

    @property
    def hbase(self) -> spec.Published | spec.HBaseSource | None:
        """Where HBase has its rows, if it does."""
        if copy := self.hbase_copy:
            return copy.target
        if isinstance(self.owner, InputTable) and self.owner.name == self.name:
            source = self.owner.settings.source
            return source if isinstance(source, spec.HBaseSource) else None
        return None

    def column(self, name: str) -> str:
        name = known("field", name, self.columns)
        if self.columns[name] == UNKNOWN:
            raise PipelineError(f"the type of '{name}' is not known: CAST it in {self.name}")
        return name


def known(what: str, name: str, valid: Iterable[str]) -> str:
    if name.lower() not in valid:
        raise unknown(what, name, valid)
    return name.lower()
