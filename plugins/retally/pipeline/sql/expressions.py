"""The expressions of a pipeline file: those over a row, and measures."""

from collections.abc import Callable

from sqlglot import exp

from retally.errors import PipelineError, unknown
from retally.pipeline.sql.aggregates import aggregate
from retally.pipeline.sql.arithmetic import divide
from retally.pipeline.sql.casts import store_as, without_negative_zero
from retally.pipeline.sql.compiled import Aggregate, Columns, Expression, Measure
from retally.pipeline.sql.compiler import AGGREGATES, AggregateCall, Compiler
from retally.pipeline.sql.parsing import function_name, reading
from retally.pipeline.sql.terms import VOID, Term
from retally.pipeline.types import Dialect, quote


class ScalarCompiler(Compiler):
    def __init__(self, columns: Columns, dialect: Dialect) -> None:
        super().__init__(dialect)
        self._columns = columns

    def expression(self, text: str, as_type: str | None) -> Expression:
        with reading(text) as tree:
            term = self.compile(tree)
            return _finished(store_as(term, as_type) if as_type else term, _columns_in(tree))

    def column(self, node: exp.Column) -> Term:
        name = ".".join(part.name.lower() for part in node.parts)
        if name not in self._columns:
            raise unknown("column", name, self._columns)
        return Term(quote(name, self.dialect), self._columns[name], self.dialect)

    def aggregate(self, node: exp.Expr) -> Term:
        raise PipelineError(f"the aggregate {node.name.lower()}() is not allowed here")


class MeasureCompiler(Compiler):
    def __init__(
        self, columns: Columns, dialect: Dialect, name_of: Callable[[Aggregate], str]
    ) -> None:
        super().__init__(dialect)
        self._rows = ScalarCompiler(columns, dialect)
        self._name_of = name_of
        self._names: dict[Aggregate, str] = {}
        self._functions: list[str] = []

    def measure(self, text: str) -> Measure:
        with reading(text) as tree:
            term = self.compile(tree)
        if not self._names:
            raise PipelineError(f"a measure needs an aggregate: {', '.join(AGGREGATES)}")
        is_bare = function_name(tree.unnest()) in AGGREGATES
        summed = (part.argument for part in self._names if part.function == "sum")
        return Measure(
            expression=_finished(term, frozenset(self._names.values())),
            aggregates=tuple(self._names),
            bare=self._functions[0] if is_bare else None,
            additive=not {"avg", "count_distinct", "percentile"}.intersection(self._functions),
            summed_columns=frozenset(name for found in summed if found for name in found.columns),
        )

    def column(self, node: exp.Column) -> Term:
        self._rows.column(node)
        raise PipelineError(f"the column '{node.name}' must be inside an aggregate, such as sum()")

    def aggregate(self, node: exp.Expr) -> Term:
        calls = self._rows.aggregate_calls(node)
        parts = [self._stored(call, _columns_in(node)) for call in calls]
        self._functions.append("avg" if len(parts) > 1 else calls[0].function)
        return divide(*parts) if len(parts) > 1 else parts[0]

    def _stored(self, call: AggregateCall, columns: frozenset[str]) -> Term:
        argument = None if call.operand.sql == "*" else _finished(call.operand, columns)
        type_ = aggregate(call.function, call.operand, call.fraction).type
        part = Aggregate(call.function, argument, type_, call.fraction)
        if part not in self._names:
            self._names[part] = self._name_of(part)
        return Term(quote(self._names[part], self.dialect), type_, self.dialect)


def _finished(term: Term, columns: frozenset[str]) -> Expression:
    term = term.cast("string") if term.type == VOID else without_negative_zero(term)
    return Expression(term.sql, term.type, columns)


def _columns_in(tree: exp.Expr) -> frozenset[str]:
    return frozenset(column.name.lower() for column in tree.find_all(exp.Column))
