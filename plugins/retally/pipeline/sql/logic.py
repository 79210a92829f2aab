"""Comparisons, conditions and the functions that deal with NULL."""

from collections.abc import Sequence

from retally.errors import PipelineError
from retally.pipeline.sql.casts import expect, unify, without_negative_zero
from retally.pipeline.sql.terms import Term, constant, number
from retally.pipeline.types import INTEGERS, is_numeric


def compare(operator: str, left: Term, right: Term) -> Term:
    left, right = _comparable([left, right])
    if operator == "<=>":
        # Hive's own operator gives NULL for NULL when it runs in vectors.
        same = f"CASE WHEN {left} = {right} THEN 1 WHEN {left} IS NULL AND {right} IS NULL THEN 1"
        sql = f"({left} IS NOT DISTINCT FROM {right})"
        return left.then("boolean", sql, hive=f"CAST({same} ELSE 0 END AS boolean)")
    result = left.then("boolean", f"({left} {operator} {right})")
    if result.on_hive and operator not in ("=", "<>") and right.reads_a_column:
        # Hive would merge two of these into its BETWEEN, which is NULL if either bound is.
        return result.cast("int").cast("boolean")
    return result


def between(term: Term, low: Term, high: Term) -> Term:
    return connect("AND", compare(">=", term, low), compare("<=", term, high))


def among(term: Term, *options: Term) -> Term:
    if len(options) == 1:  # Hive stores a view's `IN (column)` without its brackets.
        return compare("=", term, options[0])
    term, *rest = _comparable([term, *options])
    return term.then("boolean", f"({term} IN ({', '.join(map(str, rest))}))")


def connect(operator: str, *terms: Term) -> Term:
    """AND or OR."""
    conditions = (expect(term, "boolean").sql for term in terms)
    return terms[0].then("boolean", f"({f' {operator} '.join(conditions)})")


def not_(term: Term) -> Term:
    return term.then("boolean", f"(NOT {expect(term, 'boolean')})")


def is_null(term: Term) -> Term:
    return term.then("boolean", f"({term} IS NULL)")


def is_not_null(term: Term) -> Term:
    return not_(is_null(term))


def case(conditions: Sequence[Term], results: Sequence[Term]) -> Term:
    """The result of the first condition that holds, or else the one result beyond them."""
    *results, default = unify(results)
    pairs = zip(conditions, results, strict=True)
    branches = " ".join(f"WHEN {expect(when, 'boolean')} THEN {then}" for when, then in pairs)
    return default.then(default.type, f"CASE {branches} ELSE {default} END")


def if_(condition: Term, then: Term, otherwise: Term) -> Term:
    return case([condition], [then, otherwise])


def coalesce(first: Term, *rest: Term) -> Term:
    terms = unify([first, *rest])
    return first.then(terms[0].type, f"coalesce({', '.join(map(str, terms))})")


def nullif(term: Term, other: Term) -> Term:
    return if_(compare("=", term, other), constant(None, term.dialect), term)


def extreme(name: str, first: Term, second: Term, *rest: Term) -> Term:
    """greatest or least: NULL if any argument is."""
    terms = unify([first, second, *rest])
    call = f"{name}({', '.join(map(str, terms))})"
    present = " AND ".join(f"{term} IS NOT NULL" for term in terms)
    return first.then(terms[0].type, f"CASE WHEN {present} THEN {call} END", hive=call)


def _comparable(terms: Sequence[Term]) -> Sequence[Term]:
    if any(is_numeric(term.type) for term in terms):
        terms = [_quoted_number(term) for term in terms]
    # Integers are left as they are, so that a filter can still skip row groups.
    if all(term.type in INTEGERS for term in terms):
        return terms
    return [without_negative_zero(term) for term in unify(terms)]


def _quoted_number(term: Term) -> Term:
    """Hive users write `npa = '907'` of a number too."""
    try:
        return number(term.constant, term.dialect) if isinstance(term.constant, str) else term
    except PipelineError:
        return term
