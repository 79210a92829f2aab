"""`retally sql`, `retally status` and `retally verify`, which only read."""

from collections.abc import Iterator
from datetime import datetime

from retally.cli.connections import find_connection
from retally.cli.output import print_csv, print_json, print_json_rows, print_table
from retally.errors import DataError
from retally.pipeline.load import load_pipeline
from retally.query import select
from retally.query import status as statuses
from retally.query import verify as checks
from retally.warehouse.connect import open_warehouse

_PRINTERS = {"table": print_table, "csv": print_csv, "json": print_json_rows}


def sql(path: str, query: str, form: str) -> None:
    pipeline = load_pipeline(path)
    translated = select.translate(pipeline, query)
    with open_warehouse(pipeline, find_connection, write=False) as warehouse:
        warehouse.confine()
        result = warehouse.query(translated)
        _PRINTERS[form](result.columns, result.rows)


def status(path: str, as_json: bool) -> None:
    pipeline = load_pipeline(path)
    with open_warehouse(pipeline, find_connection, write=False) as warehouse:
        tables = statuses.status(warehouse, pipeline)
    if as_json:
        print_json({"pipeline": pipeline.name, "tables": tables})
        return
    rows = [
        (name, table.kind, *map(_brief, (table.rows, table.clock, table.refreshed_at)))
        for name, table in tables.items()
    ]
    print_table(("table", "kind", "rows", "latest time", "last changed"), rows)
    if notes := [(name, note) for name, table in tables.items() for note in _notes(table)]:
        print_table(("table", "note"), notes)


def verify(path: str) -> None:
    pipeline = load_pipeline(path)
    findings = checks.verify(pipeline, find_connection)
    for finding in findings:
        if finding.rows:
            print_table(finding.columns, finding.rows, finding.table, errors=True)
    if findings:
        raise DataError("\n".join(f"{finding.table} {finding.problem}" for finding in findings))
    print(f"{pipeline.name}: every table equals a recompute")


def _brief(value: int | datetime | None) -> object:
    return (
        value.replace(microsecond=0)
        if isinstance(value, datetime)
        else ""
        if value is None
        else value
    )


def _notes(table: statuses.TableStatus) -> Iterator[str]:
    if table.lateness.keys() - {"on time"}:
        yield "lateness: " + ", ".join(f"{n:,} {band}" for band, n in table.lateness.items())
    for held in table.held:
        yield f"held: {held.file}: {held.reason}"
    if table.provisional:
        yield "provisional: a file is held or still to come, here or upstream"
    if table.pending:
        yield "pending: " + ", ".join(table.pending)
    if table.gaps and table.gaps.count:
        runs = ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in table.gaps.first)
        yield f"gaps in row_id: {table.gaps.count:,} ({runs})"
    if table.closed_before:
        yield f"closed before {table.closed_before}"
    if table.dropped_before:
        yield f"rows dropped before {table.dropped_before}"
