"""Compares the rows that a store has with those that it should have."""

from collections.abc import Sequence

from retally.pipeline.plan import Store
from retally.warehouse.base import Warehouse

REWRITE_TOLERANCE = 1e-12
"""Floats summed in another order differ by about this much, which is no reason to rewrite a row."""
VERIFY_TOLERANCE = 1e-9


def exchange(warehouse: Warehouse, store: Store, stored: str | None, wanted: str | None) -> str:
    """The delta in which all of `stored` leave, and all of `wanted` come."""
    return warehouse.sql("select_signed", store=store, leaving=stored, coming=wanted)


def diff(warehouse: Warehouse, store: Store, stored: str, wanted: str, tolerance: float = 0) -> str:
    """The smallest delta that turns `stored` into `wanted`."""
    return warehouse.sql(
        "cancel_unchanged",
        store=store,
        delta=exchange(warehouse, store, stored, wanted),
        tolerance=tolerance,
        # Sums that cancel out leave a residue, which a check must not take for a fault.
        floor=int(tolerance == VERIFY_TOLERANCE),
    )


def matching(
    warehouse: Warehouse, store: Store, rows: str, others: str, columns: Sequence[str]
) -> str:
    """The `rows` that agree with one of `others` in some of a store's columns."""
    return warehouse.sql(
        "select_matching", rows=rows, others=others, columns=columns, never_null=store.never_null
    )
