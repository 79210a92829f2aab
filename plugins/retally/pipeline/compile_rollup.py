"""Checks and plans a rollup."""

from collections.abc import Mapping

import msgspec

from retally.errors import PipelineError, naming
from retally.pipeline import spec
from retally.pipeline.buckets import Buckets, Span, utcnow
from retally.pipeline.compile_input import as_json, require_columns, require_time
from retally.pipeline.compile_measures import Measures
from retally.pipeline.compile_phoenix import plan_pushdown
from retally.pipeline.plan import (
    AnyTable,
    Columns,
    InPlace,
    InputTable,
    Join,
    Relation,
    RollupTable,
    Store,
)
from retally.pipeline.sql import Expression, bucket_sql, compile_scalar
from retally.pipeline.sql.aggregates import plain_column
from retally.pipeline.types import Dialect, is_numeric, quote

type Owners = Mapping[str, AnyTable]
"""The table behind each name that users can query."""


def compile_rollup(name: str, table: spec.Rollup, owners: Owners, dialect: Dialect) -> RollupTable:
    owner = owners[table.input]
    source = _input(table.input, owner)
    with naming("join"):
        joins, columns, ambiguous = _joins(table, source, owners)
    buckets = Buckets.parse(table.every, table.timezone) if table.every is not None else None
    groups = _groups(table, source, buckets, columns, dialect)
    time = next(iter(groups)) if buckets else None
    where = None
    if table.where is not None:
        with naming("where"):
            where = compile_scalar(table.where, columns, dialect)
            if where.type != "boolean":
                raise PipelineError(f"must be a condition, not a {where.type}")
    with naming("measures"):
        measures = Measures(table.measures, columns, dialect)
        for clash in groups.keys() & table.measures.keys():
            raise PipelineError(f"'{clash}' is already the name of a group")
    used = measures.reads.union(*(item.columns for item in (*groups.values(), where) if item))
    for clash in used & ambiguous:
        raise PipelineError(f"two tables have a column '{clash}'; give the join a prefix with `as`")
    used.update(column for join in joins for column in join.on.values())

    parts = measures.parts(shrinking=not source.grows_only or table.close_after is not None)
    stored = {part.name: part.type for part in parts}
    shown = {group: item.type for group, item in groups.items()}
    shown |= {measure: item.expression.type for measure, item in measures.compiled.items()}
    # Only these can be given a frozen base, which holds the totals of the rows that were dropped.
    based = owner.kind == "events" and not joins and all(part.combine for part in parts)
    role = {"_booked_at": "timestamp"} if table.close_after is not None else {}
    role |= {"_base": "boolean"} if based and not buckets else {}
    visible = f"{quote(next(iter(role)), dialect)} IS NULL" if role else None
    if table.hive:
        require_columns("hive: clustered_by", table.hive.clustered_by, shown)
    store = Store(
        name=name,
        columns=shown | stored | role,
        key=(*groups, *role),
        definition=_definition(table),
        time=time,
        never_null=(time,) if time and _is_always_timed(source, time) else (),
        visible=visible,
        hive=table.hive,
    )
    relation = Relation(
        name=name, columns=shown, origin=store, key=tuple(groups), time=time, where=visible
    )
    rollup = RollupTable(
        name=name,
        kind="rollup",
        inputs=tuple(dict.fromkeys([owner.name, *(join.relation.name for join in joins)])),
        stores=(store,),
        relations=(relation, *_adjustments(table, relation, dialect)),
        settings=table,
        input=source,
        # A SELECT needs a column, even if only its rows are counted.
        reads=tuple(c for c in source.columns if c in used) or tuple(source.columns)[:1],
        joins=joins,
        where=where.sql if where else None,
        buckets=buckets,
        groups={group: item.sql for group, item in groups.items()},
        parts=parts,
        row_count=measures.row_count,
        measures={
            m: item.expression.sql for m, item in measures.compiled.items() if m not in stored
        },
        unsummable=_unsummable(measures, owner),
        plain_groups={
            column: group
            for group, item in groups.items()
            if (column := plain_column(item, columns, dialect)) and item.type == columns[column]
        },
        averages=measures.averages,
    )
    _check_stacking(rollup, measures, owner)
    _check_forgetting(rollup, owner)
    _check_closing(rollup, measures)
    if isinstance(owner, InputTable) and source.is_remote:
        by = [item for group, item in groups.items() if group != time]
        joining = {column for join in joins for column in join.on.values()}
        exact = joining.union(*(item.columns for item in (*by, where) if item))
        pushdown = plan_pushdown(rollup, owner, measures.compiled.values(), exact, dialect)
        return msgspec.structs.replace(rollup, pushdown=pushdown)
    return rollup


def _input(name: str, owner: AnyTable) -> Relation:
    for relation in owner.relations:
        if relation.name == name and owner.kind != "lookup":
            return relation
    raise PipelineError(
        f"from: '{name}' cannot be rolled up; name an events, changes or rollup table, or a log"
    )


def _joins(
    table: spec.Rollup, source: Relation, owners: Owners
) -> tuple[tuple[Join, ...], Columns, set[str]]:
    """The joins, the columns that the rollup then sees, and those that two tables have."""
    joins, columns, ambiguous = [], dict(source.columns), set()
    for join in table.join:
        owner = owners[join.table]
        if owner.name != join.table or owner.kind not in ("lookup", "changes"):
            raise PipelineError(f"'{join.table}' is not a lookup or a changes table")
        relation = owner.relations[0]
        using = join.using or relation.key
        if len(using) != len(relation.key):
            raise PipelineError(f"using: name a column for each of {', '.join(relation.key)}")
        require_columns(join.table, using, columns)
        on = dict(zip(relation.key, using, strict=True))
        for key, column in on.items():
            types = relation.columns[key], columns[column]
            if types[0] != types[1] and not all(map(is_numeric, types)):
                raise PipelineError(
                    f"{join.table}.{key} is a {types[0]}, but {column} a {types[1]}"
                )
        prefix = f"{join.prefix}_" if join.prefix else ""
        named = {prefix + c: c for c in relation.columns if on.get(c) != prefix + c}
        ambiguous |= named.keys() & columns.keys()
        named = {alias: column for alias, column in named.items() if alias not in columns}
        columns |= {alias: relation.columns[column] for alias, column in named.items()}
        joins.append(Join(relation=relation, on=on, columns=named))
    return tuple(joins), columns, ambiguous


def _groups(
    table: spec.Rollup,
    source: Relation,
    buckets: Buckets | None,
    columns: Columns,
    dialect: Dialect,
) -> dict[str, Expression]:
    groups = {}
    if buckets:
        if not (time := table.time or source.time):
            raise PipelineError(f"every: {source.name} has no time; name a column with `time`")
        require_time("time", time, source.columns)
        start = bucket_sql(buckets, quote(time, dialect), dialect)
        groups[time] = Expression(sql=start, type="timestamp", columns=frozenset([time]))
    elif table.time or table.timezone != "UTC":
        raise PipelineError("`time` and `timezone` describe buckets, so they need `every`")
    with naming("by"):
        for item in table.by:
            texts = {item: quote(item, "hive")} if isinstance(item, str) else item
            for name, text in texts.items():
                if name in groups:
                    raise PipelineError(f"'{name}' is already the name of a group")
                groups[name] = compile_scalar(text, columns, dialect)
    return groups


def _is_always_timed(source: Relation, time: str) -> bool:
    origin = source.origin
    if not isinstance(origin, Store) or time != origin.time:
        return False
    return origin.kind == "events" or time in origin.never_null


def _definition(table: spec.Rollup) -> dict[str, object]:
    """A longer or shorter grace period changes no stored row."""
    settings = msgspec.structs.replace(table, close_after=None, hive=None, publish=())
    return dict(as_json(settings))


def _adjustments(table: spec.Rollup, shown: Relation, dialect: Dialect) -> tuple[Relation, ...]:
    if table.close_after is None:
        return ()
    if "booked_at" in shown.columns:
        raise PipelineError("close_after: the name 'booked_at' is taken by the adjustments")
    booked_at = quote("_booked_at", dialect)
    # A booking that moved only hidden parts is kept, but not shown.
    moved = " OR ".join(f"{quote(measure, dialect)} <> 0" for measure in table.measures)
    adjustments = msgspec.structs.replace(
        shown,
        name=f"{shown.name}_adjustments",
        columns=shown.columns | {"booked_at": "timestamp"},
        key=(*shown.key, "booked_at"),
        where=f"{booked_at} IS NOT NULL AND ({moved})",
        renamed={"booked_at": booked_at},
        grows_only=True,
    )
    return (adjustments,)


def _unsummable(measures: Measures, owner: AnyTable) -> spec.Names:
    inherited = set(owner.unsummable) if isinstance(owner, RollupTable) else set()
    return tuple(
        name
        for name, measure in measures.compiled.items()
        if not measure.additive
        or any(
            part.argument and part.function != "count" and part.argument.columns & inherited
            for part in measure.aggregates
        )
    )


def _check_stacking(rollup: RollupTable, measures: Measures, owner: AnyTable) -> None:
    if not isinstance(owner, RollupTable):
        return
    outer, inner = rollup.buckets, owner.buckets
    if outer and inner and rollup.store.time == owner.store.time and not inner.nests_in(outer):
        raise PipelineError(
            f"every: the buckets of {owner.name} ({inner.every}, {inner.timezone}) do not nest "
            f"exactly in these ({outer.every}, {outer.timezone}); roll up a finer table"
        )
    for name, measure in measures.compiled.items():
        for column in measure.summed_columns.intersection(owner.unsummable):
            raise PipelineError(
                f"measures: {name}: '{column}' is an average, a distinct count or a percentile, "
                "which cannot be summed or averaged; roll up sums and counts, or the raw rows"
            )


def _check_forgetting(rollup: RollupTable, owner: AnyTable) -> None:
    """Over a table that forgets rows, a rollup must be able to do without them."""
    if not (isinstance(owner, InputTable) and isinstance(owner.settings, spec.Events)):
        return
    origin, buckets = rollup.input.origin, rollup.buckets
    in_place = isinstance(origin, InPlace)
    if buckets and rollup.store.time != rollup.input.time and (in_place or owner.settings.keep):
        raise PipelineError(
            f"time: {owner.name} is read or kept by '{rollup.input.time}'; use that"
        )
    if owner.settings.keep and not buckets and "_base" not in rollup.store.columns:
        raise PipelineError(
            f"{owner.name} has `keep`, so an all-time rollup of it cannot have a distinct count, "
            "a percentile or a join; give it `every`, or put it over a rollup that has one"
        )
    if isinstance(origin, InPlace) and origin.source.retains:
        now = utcnow()
        if not buckets or Span.parse(origin.source.retains).before(now) >= buckets.every.before(
            now
        ):
            raise PipelineError(
                f"{owner.name} retains only {origin.source.retains}, so it needs a rollup with "
                "shorter buckets than that; put this one over it"
            )


def _check_closing(rollup: RollupTable, measures: Measures) -> None:
    if rollup.settings.close_after is None:
        return
    with naming("close_after"):
        Span.parse(rollup.settings.close_after)
        if not rollup.buckets:
            raise PipelineError("needs `every`")
        for name, measure in measures.compiled.items():
            if measure.bare not in ("sum", "count") or not measure.additive:
                raise PipelineError(
                    f"every measure must be a bare sum or count, and '{name}' is not"
                )
