"""Checks and plans a table's published copies."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from retally.errors import PipelineError, naming
from retally.pipeline import compile_hbase, compile_phoenix, compile_sql, spec
from retally.pipeline.plan import AnyTable, Copy, Store


def with_copies(table: AnyTable, settings: spec.PipelineFile) -> AnyTable:
    declared = settings.tables[table.name]
    targets = declared.publish if isinstance(declared, spec.Stored) else ()
    with naming("publish"):
        return replace(table, copies=tuple(_copy(table, target, settings) for target in targets))


def check_distinct(tables: Iterable[AnyTable]) -> None:
    names, places = set(), set()
    for copy in (copy for table in tables for copy in table.copies):
        place = (copy.target.connection, copy.target.table)
        if place in places or copy.name in names:
            raise PipelineError(f"publish: two copies go to {place[1]} on {place[0]}")
        names.add(copy.name)
        places.add(place)


def _copy(table: AnyTable, target: spec.Target, settings: spec.PipelineFile) -> Copy:
    name = f"{table.name}_{target.of}" if target.of else table.name
    relation = next((each for each in table.relations if each.name == name), None)
    if relation is None:
        raise PipelineError(f"of: only a rollup with `close_after` has {target.of}")
    store = relation.origin
    if not isinstance(store, Store):
        raise PipelineError("these rows stay in their source; publish a rollup of them")
    if table.kind == "events" and not relation.key:
        provenance = {column: store.columns[column] for column in store.key}
        relation = replace(relation, columns=relation.columns | provenance, key=store.key)
    if isinstance(target, spec.HBaseTarget):
        compile_hbase.check_target(target, table, relation, settings)
    if isinstance(target, spec.SqlTarget):
        compile_sql.check_target(target, relation)
    if isinstance(target, spec.PhoenixTarget):
        compile_phoenix.check_copy(table, relation, target, settings)
    place = re.sub(r"[^\w-]+", "_", f"{target.connection}.{target.table}", flags=re.ASCII)
    return Copy(name=f"{name}__to__{place}", target=target, store=store, relation=relation)
