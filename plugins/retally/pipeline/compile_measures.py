"""Splits a rollup's measures into the parts that it stores."""

from typing import Literal

from retally.errors import naming
from retally.pipeline.plan import Columns, Part
from retally.pipeline.spec import Names
from retally.pipeline.sql import Aggregate, Measure, aggregate_sql, compile_measure
from retally.pipeline.sql.aggregates import plain_column
from retally.pipeline.types import Dialect, quote

_ROWS = Aggregate(function="count", argument=None, type="bigint", fraction=None)
_COMBINED_BY: dict[str, Literal["sum", "min", "max"]] = {
    "count": "sum",
    "sum": "sum",
    "min": "min",
    "max": "max",
}


class Measures:
    """A measure that is one aggregate is its own part; other parts get hidden columns."""

    def __init__(self, texts: dict[str, str], columns: Columns, dialect: Dialect) -> None:
        self._columns = columns
        self._dialect = dialect
        self._names: dict[Aggregate, str] = {}
        for name, text in texts.items():
            with naming(name):
                measure = compile_measure(text, columns, dialect, lambda _: "_")
            if measure.bare and len(measure.aggregates) == 1:
                self._names.setdefault(measure.aggregates[0], name)
        self.row_count = self._name_of(_ROWS)
        self.compiled: dict[str, Measure] = {
            name: compile_measure(text, columns, dialect, self._name_of)
            for name, text in texts.items()
        }

    @property
    def reads(self) -> set[str]:
        return {name for part in self._names if part.argument for name in part.argument.columns}

    @property
    def averages(self) -> dict[str, Names]:
        bare = {name: measure for name, measure in self.compiled.items() if measure.bare == "avg"}
        return {name: tuple(map(self._name_of, item.aggregates)) for name, item in bare.items()}

    def parts(self, *, shrinking: bool) -> tuple[Part, ...]:
        """With `shrinking`, rows can leave a group, so each sum needs the count of its values."""
        counts = {
            aggregate: self._name_of(
                Aggregate(
                    function="count", argument=aggregate.argument, type="bigint", fraction=None
                )
            )
            for aggregate in list(self._names)
            if shrinking and aggregate.function == "sum"
        }
        return tuple(self._part(aggregate, counts.get(aggregate)) for aggregate in self._names)

    def _name_of(self, aggregate: Aggregate) -> str:
        return self._names.setdefault(aggregate, f"_{aggregate.function}_{len(self._names)}")

    def _part(self, aggregate: Aggregate, counted_by: str | None) -> Part:
        name, argument, dialect = self._names[aggregate], aggregate.argument, self._dialect
        column = quote(name, dialect)
        operand, type_ = (column, argument.type) if argument else (None, None)
        combiner = _COMBINED_BY.get(aggregate.function)
        return Part(
            name=name,
            type=aggregate.type,
            function=aggregate.function,
            operand=argument.sql if argument else None,
            aggregate=aggregate_sql(
                aggregate.function, operand, type_, dialect, aggregate.fraction
            ),
            combine=aggregate_sql(combiner, column, aggregate.type, dialect) if combiner else None,
            counted_by=counted_by,
            column=plain_column(argument, self._columns, dialect) if argument else None,
        )
