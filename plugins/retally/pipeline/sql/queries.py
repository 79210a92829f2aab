"""Translates a whole SELECT in place: its clauses stay, and each expression is compiled."""

from collections.abc import Mapping

from sqlglot import exp

from retally.errors import PipelineError, unknown
from retally.pipeline.sql.casts import common_type
from retally.pipeline.sql.compiled import Columns, Query
from retally.pipeline.sql.parsing import generated, reading, verbatim
from retally.pipeline.sql.query_expressions import ScopeCompiler
from retally.pipeline.sql.read_only import require_read_only
from retally.pipeline.sql.scopes import OPAQUE, Heading, Scope
from retally.pipeline.sql.terms import UNKNOWN, VOID, OutsideSubset, Term
from retally.pipeline.types import Dialect, quote

_STORE = "__store"

type Named = Mapping[str, Heading]  # the WITH queries in sight
type Outputs = list[tuple[str, Term | None]]  # a SELECT list; a column that `*` gave has no term


class QueryTranslator:
    def __init__(
        self, tables: Mapping[str, Columns], dialect: Dialect, database: str | None, strict: bool
    ) -> None:
        self._tables = tables
        self._dialect = dialect
        self._database = database
        self._strict = strict
        self._read: set[str] = set()

    def translate(self, text: str) -> Query:
        with reading(text) as tree:
            require_read_only(tree)
            for identifier in tree.find_all(exp.Identifier):
                identifier.set("this", identifier.name.lower())
                identifier.set("quoted", True)
            heading = self._query(tree, {}, None)
            sql = generated(tree, self._dialect)
        names = [name for name, _ in heading if name != "*"]
        if self._strict and (twice := {name for name in names if names.count(name) > 1}):
            raise PipelineError(f"two columns are named '{min(twice)}'; give one another with AS")
        columns = {name: UNKNOWN if type_ == VOID else type_ for name, type_ in heading}
        return Query(sql, frozenset(self._read), {name: columns[name] for name in names})

    def _query(self, node: exp.Expr, named: Named, outer: Scope | None) -> Heading:
        if with_ := node.args.get("with_"):
            if with_.args.get("recursive"):
                raise PipelineError("Hive has no WITH RECURSIVE")
            for cte in with_.expressions:
                named = {**named, cte.alias: _renamed(cte, self._query(cte.this, named, outer))}
        if isinstance(node, exp.Select):
            return self._select(node, named, outer)
        if isinstance(node, exp.SetOperation):
            left, right = (self._query(side, named, outer) for side in (node.left, node.right))
            heading = self._united(left, right)
        elif isinstance(node, exp.Subquery):
            heading = self._query(node.this, named, outer)
        else:
            raise PipelineError(f"expected a SELECT, not {node.sql('hive')[:60]}")
        compiler = self._compiler(Scope(outer, {"": heading}), named)
        self._order(node, compiler, [(name, None) for name, _ in heading])
        return heading

    def _compiler(self, scope: Scope, named: Named) -> ScopeCompiler:
        return ScopeCompiler(
            scope, self._dialect, self._strict, lambda query: self._query(query, named, scope)
        )

    def _select(self, node: exp.Select, named: Named, outer: Scope | None) -> Heading:
        compiler = self._compiler(Scope(outer), named)
        node.set("hint", None)
        if from_ := node.args.get("from_"):
            self._source(from_.this, compiler, named)
        self._joins(node, compiler, named)
        for clause in (node.args.get("where"), *node.args.get("windows", ())):
            if clause:
                clause.replace(compiler.with_operands_rewritten(clause))
        items = [found for item in node.selects for found in compiler.scope.expand(item)]
        node.set("expressions", items)
        self._group(node, compiler)
        heading, outputs = self._project(node, compiler)
        compiler.aliases = {name: term for name, term in outputs if term}
        for clause in filter(None, map(node.args.get, ("having", "qualify", "distribute"))):
            clause.replace(compiler.with_operands_rewritten(clause))
        self._order(node, compiler, outputs)
        return heading

    def _joins(self, node: exp.Expr, compiler: ScopeCompiler, named: Named) -> None:
        for lateral in node.args.get("laterals") or ():
            self._source(lateral, compiler, named)
        for join in node.args.get("joins") or ():
            before = dict(compiler.scope.sources)
            self._source(join.this, compiler, named)
            if join.args.get("using") and "*" not in dict(compiler.scope.heading()):
                join.set("on", compiler.scope.join_condition(join))
                join.set("using", None)
            if on := join.args.get("on"):
                join.set("on", compiler.rewritten(on))
            if join.is_semi_or_anti_join:
                compiler.scope.sources = before

    def _source(self, node: exp.Expr, compiler: ScopeCompiler, named: Named) -> None:
        scope = compiler.scope
        if isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Table):
            return self._source(node.unnest(), compiler, named)  # joins in parentheses
        if isinstance(node, exp.Table):
            heading = self._table(node, named)
        elif isinstance(node, exp.Subquery):
            heading = self._query(node, named, scope.outer)
            if not node.alias:  # Hive wants one
                node.set(
                    "alias", exp.TableAlias(this=exp.to_identifier(f"_q{len(scope.sources)}", True))
                )
        elif isinstance(node, exp.Lateral):
            heading = OPAQUE
            node.set("this", compiler.translatable(node.this))
        else:
            heading = OPAQUE
            node.set("expressions", [compiler.rewritten(row) for row in node.expressions])
        scope.sources[node.alias_or_name] = _renamed(node, heading)
        return self._joins(node, compiler, named)

    def _table(self, node: exp.Table, named: Named) -> Heading:
        name = node.name
        if not node.db and name in named:
            return named[name]
        if node.db and node.db != self._database:
            return OPAQUE
        if not (name in self._tables or name.endswith(_STORE) or node.db):
            raise unknown("table", name, [*self._tables, *named])
        if name in self._tables or name.endswith(_STORE):
            database = self._database if self._dialect == "hive" else None
            node.set("db", exp.to_identifier(database, quoted=True))
        if name not in self._tables:
            return OPAQUE
        self._read.add(name)
        return list(self._tables[name].items())

    def _group(self, node: exp.Select, compiler: ScopeCompiler) -> None:
        """Hive takes neither a position nor an alias as a key, so both are spelled out."""
        if not (group := node.args.get("group")):
            return
        inputs = dict(compiler.scope.heading())
        aliased = {item.alias: item.this for item in node.selects if item.alias not in inputs}
        keys = []
        for key in group.expressions:
            if key.is_int:
                key = node.selects[_position(key, len(node.selects))].unalias()
            elif isinstance(key, exp.Column) and not key.table:
                key = aliased.get(key.name, key)
            keys.append(compiler.group_key(key))
        group.set("expressions", [])
        group = group.replace(compiler.with_operands_rewritten(group))
        for kind in (exp.Rollup, exp.Cube):
            if group.args.get(kind.key):  # WITH ROLLUP, which DuckDB lacks
                group.set(kind.key, None)
                keys = [kind(expressions=keys)]
        # Hive lists the keys before GROUPING SETS; DuckDB would add them to every set.
        has_sets = self._dialect == "duckdb" and group.args.get("grouping_sets")
        group.set("expressions", [] if has_sets else keys)

    def _project(self, node: exp.Select, compiler: ScopeCompiler) -> tuple[Heading, Outputs]:
        heading: Heading = []
        outputs: Outputs = []
        items: list[exp.Expr] = []
        for position, item in enumerate(node.selects):
            if isinstance(item, exp.Star | exp.Column) and item.is_star:
                columns = compiler.scope.heading(item.text("table")) or OPAQUE
                heading += columns
                outputs += [(name, None) for name, _ in columns]
                items.append(item)
                continue
            value = item.this if isinstance(item, exp.Alias) else item
            name = item.alias or (value.name if isinstance(value, exp.Column) else f"_c{position}")
            term = compiler.compile(value)
            term = term.cast("string") if term.type == VOID and not node.parent else term
            heading.append((name, term.type))
            outputs.append((name, term))
            label = quote(name, self._dialect)
            items.append(verbatim(label if term.sql == label else f"{term} AS {label}"))
        node.set("expressions", items)
        return heading, outputs

    def _order(self, node: exp.Expr, compiler: ScopeCompiler, outputs: Outputs) -> None:
        """An output is named by its position, which both engines take, whatever else it is."""
        names = [name for name, _ in outputs]
        compiled = [term and term.sql for _, term in outputs]
        for order in filter(None, map(node.args.get, ("order", "sort"))):
            keys = []
            for item in order.expressions:
                key = item.this
                if key.is_int:
                    sql = key.name if "*" in names else str(_position(key, len(names)) + 1)
                elif isinstance(key, exp.Column) and not key.table and key.name in names:
                    sql = quote(key.name, self._dialect)
                else:
                    sql = compiler.compile(key).sql
                    if sql in compiled and "*" not in names:
                        sql = str(compiled.index(sql) + 1)
                keys.append(compiler.ordering(item, sql))
            order.set("expressions", keys)

    def _united(self, left: Heading, right: Heading) -> Heading:
        if "*" in dict(left + right):
            return [(name, UNKNOWN) for name, _ in left]
        if len(left) != len(right):
            raise PipelineError(f"cannot combine {len(left)} columns with {len(right)}")
        return [(name, self._either(a, b)) for (name, a), (_, b) in zip(left, right, strict=True)]

    def _either(self, *types: str) -> str:
        try:
            return common_type([Term("", type_, self._dialect) for type_ in types])
        except OutsideSubset:
            return UNKNOWN


def _renamed(node: exp.Expr, heading: Heading) -> Heading:
    """The columns under the names that follow the node's alias, if any do."""
    if not (names := node.alias_column_names):
        return heading
    types = [type_ for _, type_ in heading] + [UNKNOWN] * len(names)
    return list(zip(names, types, strict=False))


def _position(key: exp.Expr, count: int) -> int:
    if not 1 <= (position := int(key.to_py())) <= count:
        raise PipelineError(f"there is no column number {position}")
    return position - 1
