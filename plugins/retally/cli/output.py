"""Prints rows, as a table for people or as CSV or JSON for programs."""

import csv
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal

import msgspec

from retally.query.encoding import to_json

type Rows = Iterable[Sequence[object]]

MAX_TABLE_ROWS = 1_000
# The characters with which a spreadsheet begins a formula.
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160)) if code != 10}


def print_json(value: object) -> None:
    print(msgspec.json.format(to_json(value)).decode())


def print_json_rows(columns: Sequence[str], rows: Rows) -> None:
    names = _distinct(columns)
    opening = "[\n"
    for row in rows:
        print(opening + to_json(dict(zip(names, row, strict=True))).decode(), end="")
        opening = ",\n"
    print("[]" if opening == "[\n" else "\n]")


def print_csv(columns: Sequence[str], rows: Rows) -> None:
    def cell(value: object) -> str:
        is_formula = isinstance(value, str) and value.startswith(_FORMULA)
        return "" if value is None else "'" * is_formula + _text(value)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)


def print_table(
    columns: Sequence[str], rows: Rows, title: str | None = None, *, errors: bool = False
) -> None:
    from itertools import islice

    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = list(islice(rows, MAX_TABLE_ROWS + 1))
    table = Table(box=box.SIMPLE_HEAD, title=title and Text(title, "bold"), title_justify="left")
    for at, name in enumerate(columns):
        is_number = any(isinstance(row[at], int | float | Decimal) for row in shown)
        table.add_column(Text(name), justify="right" if is_number else "left", overflow="fold")
    for row in shown[:MAX_TABLE_ROWS]:
        cells = (
            Text("NULL", "dim") if value is None else Text(_text(value).translate(_CONTROLS))
            for value in row
        )
        table.add_row(*cells)
    if len(shown) > MAX_TABLE_ROWS:
        table.caption = f"The first {MAX_TABLE_ROWS:,} rows. --format csv or json gives them all."
    is_terminal = (sys.stderr if errors else sys.stdout).isatty()
    Console(stderr=errors, width=None if is_terminal else 400).print(table)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _distinct(columns: Sequence[str]) -> list[str]:
    """An object can have each key once, so a repeated name is numbered."""
    names: list[str] = []
    for column in columns:
        name, number = column, 1
        while name in names:
            number += 1
            name = f"{column}_{number}"
        names.append(name)
    return names
