"""Copies rows in from a polled source: the whole of it, or a window at a time."""

from dataclasses import replace as changed
from itertools import islice

from msgspec.structs import replace

from retally.pipeline import spec
from retally.pipeline.plan import InputTable
from retally.tables.intake import Intake, Origin
from retally.tables.report import Report
from retally.tables.step import Change, step
from retally.warehouse.base import Warehouse
from retally.warehouse.ledger import Ledger

_PAGE_ROWS = 10_000


def copy_table(
    warehouse: Warehouse,
    table: InputTable,
    source: spec.TableSource,
    report: Report,
    *,
    snapshot: bool = False,
) -> None:
    """Reads a table of the warehouse whole: at every run or, as a snapshot, once."""
    from retally.sources.reader import read_rows

    def decide(ledger: Ledger) -> Change | None:
        head = ledger.head
        if snapshot and head.snapshot_table == source.table:
            return None
        result = warehouse.query(warehouse.sql("select_source", table=source.table))
        pages = iter(lambda: list(islice(result.rows, _PAGE_ROWS)), [])
        incoming = read_rows(warehouse.local, result.columns, pages, table.shape, snapshot=snapshot)
        intake = Intake(warehouse, table, head, incoming, [Origin(source.table)])
        report.ignore(intake.ignored)
        change = intake.change()
        head = replace(change.head, held=intake.held)
        if snapshot and not intake.held:
            head = replace(head, snapshot_table=source.table)
        return changed(change, head=head)

    change = step(warehouse, table.stores[0], decide)
    report.add(change)
    report.hold(change.head.held if change else ())
