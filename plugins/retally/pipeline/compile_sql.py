"""Checks a copy in MySQL, MariaDB or PostgreSQL."""

from retally.errors import PipelineError
from retally.pipeline import spec
from retally.pipeline.plan import Relation

MAX_NAME_BYTES = 63
"""PostgreSQL would cut a longer name short, and MySQL allows one more."""


def check_target(target: spec.SqlTarget, relation: Relation) -> None:
    parts = target.table.split(".")
    if len(parts) > 2 or not all(parts):
        raise PipelineError(f"table: write '{target.table}' as NAME or SCHEMA.NAME")
    if parts[-1].lower() in ("retally_copies", "retally_incoming"):
        raise PipelineError(f"table: Retally needs the name {parts[-1]} for itself")
    for name in (*parts, *relation.columns):
        if len(name.encode()) > MAX_NAME_BYTES:
            raise PipelineError(f"the name '{name}' is longer than {MAX_NAME_BYTES} bytes")
