"""Checks a whole pipeline, and plans its tables in the order in which they refresh."""

import re
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import jinja2
from msgspec.structs import replace

from retally.errors import PipelineError, naming, unknown
from retally.pipeline import spec
from retally.pipeline.compile_copies import check_distinct, with_copies
from retally.pipeline.compile_input import companions, compile_input
from retally.pipeline.compile_phoenix import refuse_reading
from retally.pipeline.compile_rollup import compile_rollup
from retally.pipeline.plan import (
    STORE_SUFFIX,
    AnyTable,
    Columns,
    InputTable,
    Pipeline,
    RollupTable,
    Store,
    ViewTable,
)
from retally.pipeline.sql import translate_query

_SUFFIXES = {
    spec.Events: ("_rejects",),
    spec.Lookup: ("_rejects",),
    spec.Changes: ("_rejects", "_log", "_history"),
}


def compile_pipeline(
    path: Path, settings: spec.PipelineFile, read_file: Callable[[Path], bytes]
) -> Pipeline:
    if settings.warehouse and not settings.staging and _stages_rows(settings):
        raise PipelineError(
            "Hive needs `staging`: a folder that both the worker and Hive can reach"
        )
    database = settings.database or re.sub(r"[^a-z0-9]+", "_", path.stem.lower()).strip("_")
    if not database:
        raise PipelineError("the file's name cannot name a database; set `database`")
    compiler = _Compiler(settings, database, lambda name: read_file(path.parent / name))
    return Pipeline(
        name=path.stem,
        path=str(path),
        database=database,
        settings=settings,
        tables=_with_followers(compiler.compile()),
        catalog=compiler.catalog,
    )


def _stages_rows(settings: spec.PipelineFile) -> bool:
    return any(
        not (isinstance(table, spec.Events) and isinstance(table.source, spec.TableSource))
        for table in settings.tables.values()
        if isinstance(table, spec.Input)
    )


class _Compiler:
    def __init__(
        self, settings: spec.PipelineFile, database: str, read_file: Callable[[str], bytes]
    ) -> None:
        self.catalog: dict[str, Columns] = {}
        self._settings = settings
        self._database = database
        self._read_file = read_file
        self._owner_names = _owner_names(settings)
        self._owners: dict[str, AnyTable] = {}
        self._queries: dict[str, str] = {}

    def compile(self) -> dict[str, AnyTable]:
        inputs = {}
        for name, table in self._settings.tables.items():
            with naming(f"tables: {name}"):
                inputs[name] = self._inputs(name, table)
        try:
            order = list(TopologicalSorter(inputs).static_order())
        except CycleError as error:
            raise PipelineError(
                f"tables depend on each other: {' → '.join(error.args[1])}"
            ) from None
        tables = {}
        for name in order:
            with naming(f"tables: {name}"):
                tables[name] = self._register(self._table(name, inputs[name]))
                tables[name] = with_copies(tables[name], self._settings)
        check_distinct(tables.values())
        return tables

    def _inputs(self, name: str, table: spec.Table) -> spec.Names:
        names: list[str] = []
        if isinstance(table, spec.Rollup):
            names = [table.input, *(join.table for join in table.join)]
        elif isinstance(table, spec.View):
            self._queries[name] = self._query(table)
            anything: dict[str, Columns] = {known: {} for known in self._owner_names}
            names = sorted(translate_query(self._queries[name], anything, "hive").tables)
        names = [read.removesuffix(STORE_SUFFIX) for read in names]
        for read in names:
            if read not in self._owner_names:
                raise unknown("table", read, self._owner_names)
        return tuple(dict.fromkeys(self._owner_names[read] for read in names))

    def _query(self, view: spec.View) -> str:
        name = view.sql.strip()
        if not name.lower().endswith(".sql") or "\n" in name:
            return view.sql
        try:
            text = self._read_file(name).decode("utf-8-sig")
            template = jinja2.Environment(undefined=jinja2.StrictUndefined).from_string(text)
            return template.render(database=self._database)
        except (jinja2.TemplateError, UnicodeDecodeError) as error:
            raise PipelineError(f"{name}: {error}") from None

    def _table(self, name: str, inputs: spec.Names) -> AnyTable:
        table, dialect = self._settings.tables[name], self._settings.dialect
        if isinstance(table, spec.Rollup):
            return compile_rollup(name, table, self._owners, dialect)
        if isinstance(table, spec.View):
            refuse_reading(each for read in inputs for each in self._owners[read].relations)
            query = translate_query(
                self._queries[name], self.catalog, dialect, self._database, strict=True
            )
            return ViewTable(
                name=name, kind="view", inputs=inputs, sql=query.sql, columns=query.columns
            )
        return compile_input(name, table, dialect)

    def _register(self, table: AnyTable) -> AnyTable:
        views = {relation.name: relation.columns for relation in table.relations}
        if isinstance(table, InputTable):
            views |= companions(table)
        elif isinstance(table, ViewTable):
            views[table.name] = table.columns
        self.catalog |= views
        self._owners |= {n: table for n, owner in self._owner_names.items() if owner == table.name}
        return table


def _owner_names(settings: spec.PipelineFile) -> dict[str, str]:
    """The table behind each name, companions such as `<table>_log` included."""
    owners = {name: name for name in settings.tables}
    for name, table in settings.tables.items():
        closes = isinstance(table, spec.Rollup) and table.close_after is not None
        for suffix in ("_adjustments",) if closes else _SUFFIXES.get(type(table), ()):
            if name + suffix in owners:
                raise PipelineError(f"tables: '{name}{suffix}' comes with {name}; use another name")
            owners[name + suffix] = name
    return owners


def _with_followers(tables: dict[str, AnyTable]) -> dict[str, AnyTable]:
    """Tells each store who reads its deltas. A join reads rows, never deltas."""
    followers: dict[str, list[Store]] = {}
    for table in tables.values():
        if isinstance(table, RollupTable) and isinstance(table.input.origin, Store):
            followers.setdefault(table.input.origin.name, []).append(table.store)
        if table.kind == "changes":
            followers.setdefault(table.stores[0].name, []).append(table.stores[1])

    def followed(store: Store, table: AnyTable) -> Store:
        copies = tuple(copy.name for copy in table.copies if copy.store.name == store.name)
        return replace(store, followers=tuple(followers.get(store.name, ())), copies=copies)

    planned = {}
    for name, table in tables.items():
        stores = tuple(followed(store, table) for store in table.stores)
        copies = tuple(replace(copy, store=stores[-1]) for copy in table.copies)
        planned[name] = replace(table, stores=stores, copies=copies)
    return planned
