"""Asks a project as the command line does, and works out by hand what it should answer."""

from collections import defaultdict
from urllib.parse import parse_qsl

import pytest
from msgspec import UNSET

from retally.clients.connections import from_environment
from retally.query.aggregate import aggregate

FUNCTIONS = {
    "count": len,
    "sum": lambda values: sum(values) if values else None,
    "avg": lambda values: float(sum(values)) / len(values) if values else None,
    "min": lambda values: min(values, default=None),
    "max": lambda values: max(values, default=None),
}


def ask(project, query):
    path, _, parameters = query.partition("?")
    pairs = parse_qsl(parameters, keep_blank_values=True)
    return aggregate(project.pipeline, path, pairs, from_environment)


def listed(answer):
    return [
        (node.key, node.value) if node.time is UNSET else (node.key, node.time, node.value)
        for node in answer.nodes
    ]


def served(project, query):
    answer = ask(project, query)
    return answer.served_from, listed(answer)


def by_hand(rows, function, field, key_of):
    groups = defaultdict(list)
    for row in rows:
        groups[key_of(row)].append(True if field == "*" else row[field])
    keys = sorted(groups, key=lambda key: [(part is not None, part) for part in key])
    values = (FUNCTIONS[function]([v for v in groups[key] if v is not None]) for key in keys)
    return [
        (*key, pytest.approx(value, rel=1e-9) if isinstance(value, float) else value)
        for key, value in zip(keys, values, strict=True)
    ]


def events(columns, **more):
    return {
        "kind": "events",
        "source": {"files": "in/*.csv"},
        "columns": columns,
        "time": "ts",
    } | more


def rollup(source, **more):
    return {"kind": "rollup", "from": source} | more
