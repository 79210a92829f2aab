"""Measures come apart into aggregates, which give one answer on both engines."""

from decimal import Decimal as D

import pytest

from retally.errors import PipelineError
from retally.pipeline.sql import aggregate_sql, compile_measure

COLUMNS = {
    **{"g": "int", "t": "tinyint", "big": "bigint", "f": "float", "d": "double"},
    **{"m": "decimal(8,2)", "wide": "decimal(38,2)", "s": "string"},
}
TOP, WIDEST = 2**63 - 1, D("6" + "0" * 35)
ROWS = [
    (1, 127, TOP, 0.5, 0.0, D("0.10"), D("1.25"), "b"),
    (1, 100, TOP, 0.25, -0.0, D("0.20"), D("1"), "a"),
    (1, 1, -TOP, None, 3.0, None, None, "a"),
    (2, None, None, None, None, None, None, None),
    (3, 1, TOP, None, None, None, WIDEST, None),
    (3, 1, 1, None, None, None, WIDEST, None),
]
# Of group 1, and of group 2, which is all NULL.
MEASURES = {
    "count(*)": (3, 1),
    "count(*) - count(m)": (1, 1),
    "count(DISTINCT d)": (2, 0),
    "sum(t)": (228, None),
    "sum(t * t)": (26130, None),
    "sum(big)": (TOP, None),
    "sum(f)": (0.75, None),
    "sum(m)": (D("0.30"), None),
    "sum(wide) * 2": (D("4.50"), None),
    "avg(t)": (76.0, None),
    "avg(abs(big))": (2.0**63, None),
    "avg(m)": (0.15, None),
    "sum(t) / sum(g - 1)": (None, None),
    "coalesce(sum(t) / count(m), -1)": (114.0, -1.0),
    "min(s)": ("a", None),
    "max(t > 100)": (True, None),
    "max(f)": (0.5, None),
    "percentile(t, 0.75)": (113.5, None),
    "percentile(d, 1)": (3.0, None),
    "percentile(m, 0)": (0.1, None),
}


@pytest.fixture(scope="module")
def facts(engine):
    engine.create("facts", COLUMNS, ROWS)
    return engine


def rollup(engine, texts, where):
    names = {}
    measures = [
        compile_measure(
            text, COLUMNS, engine.dialect, lambda a: names.setdefault(a, f"p{len(names)}")
        )
        for text in texts
    ]
    calls = (
        aggregate_sql(
            part.function,
            part.argument and part.argument.sql,
            part.argument and part.argument.type,
            engine.dialect,
            part.fraction,
        )
        + f" AS {name}"
        for part, name in names.items()
    )
    parts = f"SELECT g, {', '.join(calls)} FROM facts WHERE {where} GROUP BY g"
    values = ", ".join(f"{found.expression.sql} AS c{i}" for i, found in enumerate(measures))
    return f"SELECT g, {values} FROM ({parts}) parts ORDER BY g", measures


# One percentile makes Hive run all the aggregates row by row, so they also run without.
@pytest.mark.parametrize("texts", [list(MEASURES), list(MEASURES)[3:-3]], ids=["all", "plain"])
def test_values_and_types(facts, texts):
    sql, measures = rollup(facts, texts, "g < 3")
    _, *found = zip(*facts.rows(sql), strict=True)
    assert dict(zip(texts, found, strict=True)) == {text: MEASURES[text] for text in texts}
    assert list(facts.types(sql).values())[1:] == [found.expression.type for found in measures]


@pytest.mark.parametrize("text", ["sum(big)", "sum(wide)", "max(big) + count(*)", "min(big + t)"])
def test_an_overflow_fails(facts, text):
    with pytest.raises(facts.error, match=r"(?i)overflow"):
        facts.rows(rollup(facts, [text], "g = 3")[0])


@pytest.mark.parametrize(
    ("text", "bare", "additive", "summed", "parts"),
    [
        ("(SUM(t + g))", "sum", True, {"t", "g"}, ["sum"]),
        ("avg(d)", "avg", False, {"d"}, ["sum", "count"]),
        ("count(distinct s)", "count_distinct", False, set(), ["count_distinct"]),
        ("sum(t) / (sum(t) + max(g))", None, True, {"t"}, ["sum", "max"]),
    ],
)
def test_what_a_measure_is_made_of(text, bare, additive, summed, parts):
    measure = compile_measure(text, COLUMNS, "duckdb", lambda part: part.function)
    assert (measure.bare, measure.additive, measure.summed_columns) == (bare, additive, summed)
    assert [part.function for part in measure.aggregates] == parts
    assert measure.expression.columns == set(parts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sum(t) + g", "'g' must be inside an aggregate"),
        ("1", "needs an aggregate"),
        ("sum(max(t))", "not allowed here"),
        ("sum(s)", "expected number"),
        ("sum(distinct t)", "only in count"),
        ("sum(t * rand())", r"rand\(\)"),
        ("stddev(t)", r"stddev\(\)"),
        ("percentile(t, 50)", "from 0 to 1"),
        ("sum(t) over ()", "not supported"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(PipelineError, match=message):
        compile_measure(text, COLUMNS, "hive", lambda part: part.function)
