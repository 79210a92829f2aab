"""The tables and columns that one SELECT can see."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from retally.errors import unknown
from retally.pipeline.sql.terms import UNKNOWN

# A table's or a query's columns, in order. One named `*` stands for any that are not known.
type Heading = list[tuple[str, str]]
OPAQUE: Heading = [("*", UNKNOWN)]


@dataclass
class Scope:
    outer: Scope | None = None
    sources: dict[str, Heading] = field(default_factory=dict)
    shared: dict[str, exp.Expr] = field(default_factory=dict)  # what USING's names stand for

    def type_of(self, table: str, name: str) -> str | None:
        """A column's type, or None if there is certainly no such column."""
        heading = dict(self.heading(table))
        if found := heading.get(name) or heading.get("*"):
            return found
        return self.outer.type_of(table, name) if self.outer else None

    def heading(self, table: str = "") -> Heading:
        chosen = (found for alias, found in self.sources.items() if table in ("", alias))
        return [column for found in chosen for column in found]

    def join_condition(self, join: exp.Join) -> exp.Expr:
        """A USING list as an ON condition, since Hive cannot select the columns that it shares."""
        *earlier, joined = self.sources
        conditions = []
        for name in (column.name for column in join.args["using"]):
            owners = [alias for alias in earlier if name in dict(self.sources[alias])]
            if not owners:
                raise unknown("column", name, dict(self.heading()))
            left = self.shared.get(name) or exp.column(name, owners[0], quoted=True)
            right = exp.column(name, joined, quoted=True)
            conditions.append(left.eq(right))
            either = exp.Anonymous(this="coalesce", expressions=[left.copy(), right.copy()])
            self.shared[name] = {"RIGHT": right, "FULL": either}.get(join.side, left)
        return exp.and_(*conditions)

    def expand(self, item: exp.Expr) -> Sequence[exp.Expr]:
        """An item of a SELECT list, with a `*` spelled out if its columns are all known."""
        if not (isinstance(item, exp.Star | exp.Column) and item.is_star):
            return [item]
        if (table := item.text("table")) and table not in self.sources:
            raise unknown("table", table, self.sources)
        if "*" in dict(self.heading(table)) or not self.sources:
            return [item]
        shared = {} if table else self.shared
        return [exp.column(name, quoted=True) for name in shared] + [
            exp.column(name, alias, quoted=True)
            for alias, heading in self.sources.items()
            for name, _ in heading
            if table in ("", alias) and name not in shared
        ]
