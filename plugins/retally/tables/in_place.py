"""Events that stay in a table of the warehouse, and are read from there."""

from datetime import datetime

from retally.errors import PipelineError, unknown
from retally.pipeline import spec
from retally.pipeline.buckets import Span
from retally.pipeline.plan import InPlace, RollupTable
from retally.pipeline.shape import Field
from retally.pipeline.types import widens
from retally.tables.polling import history
from retally.warehouse.base import Warehouse
from retally.warehouse.scope import Scope

# A partition's day may be a local one.
_SLACK = Span.parse("1d")

type Times = tuple[datetime | None, datetime | None]


class Events:
    """A rollup's way to events that stay in their source."""

    def __init__(self, warehouse: Warehouse, rollup: RollupTable, origin: InPlace) -> None:
        self.rollup = rollup
        """With the parts that suit `rows`."""
        self._warehouse = warehouse
        self._origin = origin

    def rows(self, scope: Scope) -> str:
        return select_events(self._warehouse, self._origin, scope)

    def prunes_by_time(self) -> bool:
        """If not, each piece of a sweep would read the whole table."""
        return True

    def times(self, scope: Scope, now: datetime) -> Times:
        return time_range(self._warehouse, self.rows(scope), self._origin.shape.time, now)


def time_range(warehouse: Warehouse, rows: str, time: str | None, now: datetime) -> Times:
    """The first time of some rows, and the last that is not after `now`."""
    [(first, clock)] = warehouse.fetch("select_time_range", rows=rows, time=time, now=now)
    return first, clock


def select_events(warehouse: Warehouse, origin: InPlace, scope: Scope) -> str:
    source = origin.source
    assert isinstance(source, spec.TableSource)
    scope = scope.since(history(source).start)
    partitions = None
    if source.partition and not scope.untimed and all(i.start for i in scope.intervals):
        spelled = source.partition.format

        def name(time: datetime | None) -> str | None:
            return time.strftime(spelled) if time else None

        partitions = [
            (name(i.start and _SLACK.before(i.start)), name(i.end and _SLACK.after(i.end)))
            for i in scope.intervals
        ]
    return warehouse.sql(
        "select_in_place", source=source, shape=origin.shape, scope=scope, partitions=partitions
    )


def check_source(warehouse: Warehouse, origin: InPlace) -> None:
    """No row is checked on its way, so each column's type must already fit."""
    source = origin.source
    assert isinstance(source, spec.TableSource)
    present = warehouse.describe(warehouse.sql("name_source", table=source.table))
    if source.partition and source.partition.column.lower() not in present:
        raise unknown("column", source.partition.column, present).within(source.table)
    for field in origin.shape.fields:
        if field.expr:
            continue
        if (type_ := present.get(field.source.lower())) is None:
            raise unknown("column", field.source, present).within(source.table)
        require_fit(source.table, field, type_)


def require_fit(table: str, field: Field, type_: str) -> None:
    if not widens(type_, field.type) and (type_, field.type) != ("date", "timestamp"):
        raise PipelineError(
            f"{table}.{field.source} is a {type_}, which may not fit {field.type}: "
            "declare it with its own type, and convert it in another column with `expr`"
        )
