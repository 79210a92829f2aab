"""Plans what Phoenix does for a rollup, and checks Phoenix sources and copies."""

import math
import re
from collections.abc import Iterable, Mapping

from msgspec import Struct

from retally.errors import PipelineError
from retally.pipeline import spec
from retally.pipeline.buckets import Buckets
from retally.pipeline.plan import AnyTable, InputTable, Pushdown, Relation, RollupTable
from retally.pipeline.sql import Measure, compile_scalar
from retally.pipeline.types import Dialect, quote
from retally.pipeline.zones import DAY

_PART = r'([A-Za-z][A-Za-z0-9_]*|"[A-Za-z0-9_][A-Za-z0-9_-]*")'
_TABLE = re.compile(rf"(?:{_PART}\.)?{_PART}")


class TableName(Struct, frozen=True):
    parts: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> TableName:
        """As in Phoenix's own SQL, a name is in capitals unless it is quoted."""
        if not (found := _TABLE.fullmatch(text)):
            raise PipelineError(
                f"table: write '{text}' as NAME or SCHEMA.NAME, of letters, digits and "
                'underscores, with "quotes" round a part whose case matters'
            )
        parts = filter(None, found.groups())
        return cls(tuple(part[1:-1] if part[0] == '"' else part.upper() for part in parts))

    @property
    def sql(self) -> str:
        return ".".join(quote(part, "duckdb") for part in self.parts)

    def __str__(self) -> str:
        return ".".join(self.parts)


def refuse_reading(relations: Iterable[Relation]) -> None:
    """A query would find none of the rows that stay in Phoenix."""
    for relation in relations:
        if relation.is_remote:
            raise PipelineError(
                f"the rows of {relation.name} stay in Phoenix, where no query here can read them: "
                "query one of its rollups, or ask Phoenix itself"
            )


def plan_pushdown(
    rollup: RollupTable,
    events: InputTable,
    measures: Iterable[Measure],
    used: set[str],
    dialect: Dialect,
) -> Pushdown:
    """`used` has the columns that `by`, `where` and the joins read."""
    columns, time = rollup.input.columns, str(rollup.input.time)
    computed = {
        name: compile_scalar(column.expr, columns, dialect).columns
        for name, column in events.settings.columns.items()
        if column.expr
    }
    arguments = (part.argument for measure in measures for part in measure.aggregates)
    reads = {argument.sql: argument.columns for argument in arguments if argument}
    needed, repeats = used | ({time} & computed.keys()), False
    pushed: dict[str, str | None] = {}
    for part in rollup.parts:
        if part.operand is None:
            pushed[part.name] = None
        elif part.combine and part.column in columns.keys() - computed.keys():
            pushed[part.name] = part.column
        else:
            needed |= reads[part.operand]
            repeats |= part.function in ("count", "sum", "percentile")
    for name in reversed(computed):
        needed |= computed[name] if name in needed else set()
    steps = _steps(rollup.buckets) if rollup.buckets and time not in needed else None
    return Pushdown(
        columns=tuple(name for name in columns if name in needed or (steps and name == time)),
        steps=steps,
        pushed=pushed,
        repeats=repeats,
    )


def check_copy(
    table: AnyTable, relation: Relation, target: spec.PhoenixTarget, settings: spec.PipelineFile
) -> None:
    TableName.parse(target.table)
    if not target.row_timestamp:
        return
    if not (target.of or _only_grows(table.name, settings.tables)):
        raise PipelineError(
            f"row_timestamp: a row of {table.name} can leave and come back, and under "
            "ROW_TIMESTAMP Phoenix keeps a deleted row hidden when it is written again. It suits "
            "events from files or copied in, and rollups of them without a join"
        )
    if relation.time is None:
        raise PipelineError(f"row_timestamp: {table.name} has no time; give it `every`")


def _only_grows(name: str, tables: Mapping[str, spec.Table]) -> bool:
    """Whether a key that a table has once had is there for good, or until `keep` drops it."""
    match table := tables.get(name):
        case spec.Events(source=spec.FileSource() as source):
            return source.on_change == "hold"
        case spec.Events():
            return not isinstance(table.source, spec.TableSource | spec.PhoenixSource)
        case spec.Rollup(join=()):
            below = tables.get(table.input)
            if isinstance(below, spec.Rollup):
                # A row whose measures change could move to another group, or be filtered out.
                by_groups = all(isinstance(i, str) and i not in below.measures for i in table.by)
                if table.where or not by_groups or table.time in below.measures:
                    return False
            return _only_grows(table.input, tables)
    return False


def _steps(buckets: Buckets) -> tuple[int, int]:
    """The longest steps from 1970 that cross no bucket's edge: backwards, and forwards.

    Zones once had offsets of odd seconds, which would make every step short.
    """
    zone, width = buckets.zone, math.gcd(buckets.every.seconds, DAY)
    recent = [at for at in zone.changes if at >= 0]
    return (
        math.gcd(width, *zone.offsets, *zone.changes),
        math.gcd(width, zone.offset(-1), *map(zone.offset, recent), *recent),
    )
