"""Walks a parsed expression of the subset, checking types and writing one engine's SQL."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from msgspec import Struct
from sqlglot import exp

from retally.errors import PipelineError
from retally.pipeline.buckets import parse_time
from retally.pipeline.sql import arithmetic, logic, strings, times
from retally.pipeline.sql.aggregates import fraction_of, summand_of_average
from retally.pipeline.sql.casts import TIMES, convert, expect
from retally.pipeline.sql.compiled import AggregateFunction
from retally.pipeline.sql.functions import FUNCTIONS, call
from retally.pipeline.sql.parsing import function_name, type_name
from retally.pipeline.sql.terms import OutsideSubset, Term, constant, number
from retally.pipeline.types import Dialect

AGGREGATES = ("count", "sum", "min", "max", "avg", "percentile")

COMPARISONS: dict[type[exp.Expr], str] = {
    **{exp.EQ: "=", exp.NEQ: "<>", exp.NullSafeEQ: "<=>"},
    **{exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="},
}
_SIGNS: dict[type[exp.Expr], str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}
_BINARY: dict[type[exp.Expr], Callable[[Term, Term], Term]] = {
    exp.Div: arithmetic.divide,
    exp.IntDiv: arithmetic.divide_whole,
    exp.Mod: arithmetic.remainder,
    exp.DPipe: strings.concat,
}


class AggregateCall(Struct, frozen=True):
    function: AggregateFunction
    operand: Term
    fraction: float | None = None


class Compiler(ABC):
    """Subclasses say what a column and an aggregate stand for."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    @abstractmethod
    def column(self, node: exp.Column) -> Term: ...

    @abstractmethod
    def aggregate(self, node: exp.Expr) -> Term: ...

    def compile(self, node: exp.Expr) -> Term:
        if isinstance(node, exp.Paren):
            return self.compile(node.this)
        if isinstance(node, exp.Column):
            return self.column(node)
        if name := function_name(node):
            return self.aggregate(node) if name in AGGREGATES else self._function(name, node)
        term = self._literal(node) or self._operator(node) or self._predicate(node)
        if term := term or self._special_form(node):
            return term
        raise OutsideSubset(f"{node.sql('hive')[:60]} is not supported in an expression")

    def compile_all(self, nodes: Iterable[exp.Expr]) -> list[Term]:
        return [self.compile(node) for node in nodes]

    def comparands(self, nodes: Iterable[exp.Expr]) -> list[Term]:
        return self.compile_all(nodes)

    def aggregate_calls(self, node: exp.Expr) -> list[AggregateCall]:
        """What an aggregate is computed from: itself, or for an average a sum and a count."""
        match function_name(node), node.expressions:
            case "count", [exp.Star()]:
                return [AggregateCall("count", Term("*", "bigint", self.dialect))]
            case "count", [exp.Distinct(expressions=[operand])]:
                return [AggregateCall("count_distinct", self.compile(operand))]
            case _, [exp.Distinct(), *_]:
                raise OutsideSubset("DISTINCT is supported only in count(), of one expression")
            case (("count" | "sum" | "min" | "max") as name, [operand]):
                return [AggregateCall(name, self.compile(operand))]
            case "avg", [operand]:
                term = self.compile(operand)
                return [
                    AggregateCall("sum", summand_of_average(term)),
                    AggregateCall("count", term),
                ]
            case "percentile", [operand, fraction]:
                term = self.compile(operand)
                return [AggregateCall("percentile", term, fraction_of(self.compile(fraction)))]
        raise OutsideSubset(f"{node.name}() cannot take {len(node.expressions)} argument(s)")

    def _function(self, name: str, node: exp.Expr) -> Term:
        if name not in FUNCTIONS:
            hint = "".join(
                f"; the nearest is {n}()" for n in get_close_matches(name, FUNCTIONS, 1, 0.8)
            )
            raise OutsideSubset(f"the function {name}() is not supported in an expression{hint}")
        return call(name, self.compile_all(node.expressions))

    def _literal(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.Null():
                return constant(None, self.dialect)
            case exp.Boolean() | exp.Literal(is_string=True):
                return constant(node.this, self.dialect)
            case exp.Literal():
                return number(node.name, self.dialect)
            case exp.Neg(this=exp.Literal(is_string=False)):
                return number(f"-{node.this.name}", self.dialect)
        return None

    def _operator(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.Add(expression=exp.Interval()) | exp.Sub(expression=exp.Interval()):
                return self._shift(node)
            case exp.Neg():
                return arithmetic.negate(self.compile(node.this))
            case exp.Binary() if type(node) in _SIGNS:
                left, right = self.compile(node.left), self.compile(node.right)
                return arithmetic.combine(_SIGNS[type(node)], left, right)
            case exp.Binary() if type(node) in _BINARY:
                return _BINARY[type(node)](self.compile(node.left), self.compile(node.right))
            case exp.And() | exp.Or():
                return logic.connect(node.key.upper(), *self.compile_all(node.flatten()))
            case exp.Not():
                return logic.not_(self.compile(node.this))
        return None

    def _predicate(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.Binary() if type(node) in COMPARISONS:
                term = logic.compare(
                    COMPARISONS[type(node)], *self.comparands([node.left, node.right])
                )
            case exp.NullSafeNEQ():
                term = logic.not_(logic.compare("<=>", *self.comparands([node.left, node.right])))
            case exp.Is(expression=exp.Null()):
                term = logic.is_null(self.compile(node.this))
            case exp.Is(expression=exp.Boolean()):
                operand = expect(self.compile(node.this), "boolean")
                term = logic.compare("<=>", operand, self.compile(node.expression))
            case exp.In(expressions=[_, *_]):
                term = logic.among(*self.comparands([node.this, *node.expressions]))
            case exp.Between() if not node.args.get("symmetric"):
                term = logic.between(
                    *self.comparands(node.args[k] for k in ("this", "low", "high"))
                )
            case exp.Like():
                term = strings.like(self.compile(node.left), self.compile(node.right))
            case _:
                return None
        return logic.not_(term) if node.args.get("negate") else term

    def _special_form(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.Case():
                return self._case(node)
            case exp.Cast() if not node.args.get("format"):
                return self._cast(node)
            case exp.Extract():
                unit = node.name.lower()
                if (unit := "weekofyear" if unit == "week" else unit) in times.PARTS:
                    return times.part(unit, self.compile(node.expression))
            case exp.Concat():  # adjacent strings
                return strings.concat(*self.compile_all(node.expressions))
        return None

    def _case(self, node: exp.Case) -> Term:
        branches = node.args["ifs"]
        conditions = [
            logic.compare("=", *self.comparands([node.this, branch.this]))
            if node.this
            else self.compile(branch.this)
            for branch in branches
        ]
        results = [
            *(branch.args["true"] for branch in branches),
            node.args.get("default") or exp.Null(),
        ]
        return logic.case(conditions, self.compile_all(results))

    def _cast(self, node: exp.Cast) -> Term:
        try:
            to = type_name(node.to)
        except PipelineError as error:
            raise OutsideSubset(str(error)) from None
        term = self.compile(node.this)
        if to in TIMES and isinstance(term.constant, str):
            time = parse_time(term.constant)
            return constant(time.date() if to == "date" else time, self.dialect)
        return convert(term, to)

    def _shift(self, node: exp.Expr) -> Term:
        interval = node.expression
        count, unit = interval.this.name, interval.text("unit").lower().removesuffix("s")
        if not (isinstance(interval.this, exp.Literal) and count.removeprefix("-").isdecimal()):
            raise OutsideSubset("an interval must be a literal whole number of one unit")
        sign = -1 if isinstance(node, exp.Sub) else 1
        return times.shift(self.compile(node.this), sign * int(count), unit)
