"""The expressions of a query, compiled against the names in their scope."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace
from sqlglot import exp

from retally.errors import PipelineError, unknown
from retally.pipeline.sql.aggregates import aggregate
from retally.pipeline.sql.arithmetic import divide
from retally.pipeline.sql.casts import convert
from retally.pipeline.sql.compiler import Compiler
from retally.pipeline.sql.functions import FUNCTIONS
from retally.pipeline.sql.parsing import function_name, generated, type_name, understood, verbatim
from retally.pipeline.sql.scopes import Heading, Scope
from retally.pipeline.sql.terms import UNKNOWN, OutsideSubset, Term
from retally.pipeline.types import INTEGERS, Dialect, is_numeric, quote

_RANKS = ("row_number", "rank", "dense_rank", "ntile")
_PICKS = ("lag", "lead", "first_value", "last_value")


class ScopeCompiler(Compiler):
    """Gives the subset its meaning where types are known, and leaves the rest to sqlglot."""

    def __init__(
        self,
        scope: Scope,
        dialect: Dialect,
        strict: bool,
        translate: Callable[[exp.Expr], Heading],
    ) -> None:
        super().__init__(dialect)
        self.scope = scope
        self.aliases: dict[str, Term] = {}  # of the SELECT list, for the clauses after it
        self._group_keys: set[str] = set()
        self._strict = strict
        self._translate = translate
        self._done: dict[int, tuple[exp.Expr, Term]] = {}

    def compile(self, node: exp.Expr) -> Term:
        # Each node is compiled once, though a parent outside the subset asks for it again.
        if id(node) not in self._done:
            try:
                term = self._query_only(node) or super().compile(node)
            except OutsideSubset as reason:
                term = self._as_written(node, reason)
            self._done[id(node)] = node, term
        term = self._done[id(node)][1]
        if term.faults and term.sql in self._group_keys:
            # A key must appear whole in what is computed from it.
            return replace(term, unchecked=term.sql, faults=())
        return term

    def comparands(self, nodes: Iterable[exp.Expr]) -> list[Term]:
        """Hive compares text with a number as doubles."""
        terms = self.compile_all(nodes)
        if not any(is_numeric(term.type) for term in terms):
            return terms
        is_quoted_number = terms[0].type != "string"
        return [
            convert(term, "double")
            if term.type == "string" and not (is_quoted_number and term.constant)
            else term
            for term in terms
        ]

    def column(self, node: exp.Column) -> Term:
        table, name = node.table.lower(), node.name.lower()
        if node.is_star:
            raise OutsideSubset("* is not a value")
        if not table and name in self.scope.shared:
            return self.compile(self.scope.shared[name])
        type_ = self.scope.type_of(table, name)
        if not table and name in self.aliases and name not in dict(self.scope.heading()):
            return self.aliases[name]
        if type_ is None and self._strict and not self.scope.type_of("", table):
            if table and table not in self.scope.sources:
                raise unknown("table", table, self.scope.sources)
            raise unknown("column", name, dict(self.scope.heading(table)))
        sql = ".".join(quote(part, self.dialect) for part in (table, name) if part)
        return Term(sql, type_ or UNKNOWN, self.dialect)

    def aggregate(self, node: exp.Expr, over: str = "") -> Term:
        calls = self.aggregate_calls(node)
        parts = [aggregate(call.function, call.operand, call.fraction, over) for call in calls]
        return divide(*parts) if len(parts) > 1 else parts[0]

    def rewritten(self, node: exp.Expr) -> exp.Expr:
        """A node that stands for the compiled expression."""
        if isinstance(node, exp.Ordered):
            return self.ordering(node, self.compile(node.this).sql)
        if isinstance(node, exp.Literal | exp.Star | exp.Identifier | exp.DataType | exp.Var):
            return node.copy()
        if isinstance(node, exp.Select | exp.SetOperation):
            self._translate(node)
            return node.copy()
        if isinstance(node, exp.Condition | exp.Window | exp.Subquery) and not _is_clause(node):
            term = self.compile(node)
            return verbatim(term.sql, term.type)
        return self.with_operands_rewritten(node)

    def group_key(self, node: exp.Expr) -> exp.Expr:
        key = self.rewritten(node)
        self._group_keys.add(key.name)
        return key

    def ordering(self, node: exp.Ordered, key: str) -> exp.Expr:
        """The engines differ in where NULL goes, so it is always said."""
        direction = "DESC" if node.args.get("desc") else "ASC"
        nulls = "FIRST" if node.args.get("nulls_first") else "LAST"
        return verbatim(f"{key} {direction} NULLS {nulls}")

    def _query_only(self, node: exp.Expr) -> Term | None:
        now = "current_timestamp"
        if self.dialect == "duckdb":
            now = "make_timestamp(epoch_us(current_timestamp))"
        name = function_name(node) if not node.expressions else None
        if isinstance(node, exp.CurrentTimestamp) or name == "current_timestamp":
            return Term(now, "timestamp", self.dialect)
        if isinstance(node, exp.CurrentDate) or name == "current_date":
            return Term(f"CAST({now} AS date)", "date", self.dialect)
        if name == "unix_timestamp":
            return FUNCTIONS[name](Term(now, "timestamp", self.dialect))
        if isinstance(node, exp.Subquery):
            return Term(*self._subquery(node), self.dialect)
        return self._window(node) if isinstance(node, exp.Window) else None

    def _subquery(self, node: exp.Subquery) -> tuple[str, str]:
        heading = self._translate(node)
        return generated(node, self.dialect), heading[0][1]

    def _window(self, node: exp.Window) -> Term:
        call, name = node.this, function_name(node.this)
        frame = node.copy()
        frame.set("this", verbatim(""))
        over = " " + generated(self.with_operands_rewritten(frame), self.dialect).strip()
        if name in _RANKS:
            sql = f"CAST({self._as_called(call)}{over} AS int)"
            return Term(sql, "int", self.dialect)
        try:
            return self.aggregate(call, over)
        except OutsideSubset:
            is_pick = name in _PICKS and call.expressions
            type_ = self.compile(call.expressions[0]).type if is_pick else UNKNOWN
            return Term(self._as_called(call) + over, type_, self.dialect)

    def _as_written(self, node: exp.Expr, reason: OutsideSubset) -> Term:
        if function_name(node) == "timemachine":
            if len(node.expressions) != 3:
                raise PipelineError(str(reason))
            wanted = zip(
                self.compile_all(node.expressions), ("timestamp", "int", "int"), strict=True
            )
            return FUNCTIONS["timemachine"](*(_assumed(term, type_) for term, type_ in wanted))
        if isinstance(node, exp.Div):
            return divide(
                *(_assumed(t, "double") for t in self.compile_all([node.left, node.right]))
            )
        if isinstance(node, exp.In) and len(node.expressions) == 1:  # as `logic.among` does
            node = exp.EQ(this=node.this, expression=node.expressions[0])
        sql = self._as_called(node)
        type_ = "boolean" if isinstance(node, exp.Predicate | exp.Connector | exp.Not) else UNKNOWN
        if isinstance(node, exp.Cast):
            type_ = _cast_type(node)
        is_whole = isinstance(node, exp.Func | exp.Interval | exp.Tuple | exp.Column)
        return Term(
            sql if is_whole and not isinstance(node, exp.Binary) else f"({sql})",
            type_,
            self.dialect,
        )

    def _as_called(self, node: exp.Expr) -> str:
        return generated(self.translatable(node), self.dialect)

    def translatable(self, node: exp.Expr) -> exp.Expr:
        """The node itself, over compiled operands, for sqlglot to translate."""
        shell = self.with_operands_rewritten(node)
        if isinstance(shell, exp.Bracket) and self.dialect == "duckdb":
            index = self.compile(node.expressions[0])
            if index.type in INTEGERS and function_name(node.this) != "map":
                shell.set("offset", 0)  # an array, which DuckDB counts from 1
        return understood(shell) if self.dialect == "duckdb" and function_name(node) else shell

    def with_operands_rewritten(self, node: exp.Expr) -> exp.Expr:
        def rewrite(value: object) -> object:
            if isinstance(value, list):
                return [rewrite(item) for item in value]
            return self.rewritten(value) if isinstance(value, exp.Expr) else value

        return type(node)(**{key: rewrite(value) for key, value in node.args.items()})


def _is_clause(node: exp.Expr) -> bool:
    """Whether sqlglot calls this an expression, though it has meaning only in its parent."""
    return isinstance(node, exp.If | exp.Any | exp.All | exp.Interval)


def _assumed(term: Term, type_: str) -> Term:
    return term.cast(type_) if term.type == UNKNOWN else convert(term, type_)


def _cast_type(node: exp.Cast) -> str:
    try:
        return type_name(node.to)
    except PipelineError:
        return UNKNOWN
