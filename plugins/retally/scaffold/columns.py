"""Chooses each column's type, from how the sample's values are spelled."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product

import duckdb

from retally.errors import PipelineError
from retally.pipeline.types import INTEGERS
from retally.scaffold.layout import Heading
from retally.scaffold.names import has_word
from retally.warehouse.templates import render

NULL_WORDS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "nan", "-")
TIME_WORDS = r"\w*time|\w*stamp|ts|at|dt|\w*date|day|epoch|created|updated|modified"

_NUMBERS = {"whole", "point", "comma", "comma or thousands"}
_MOMENTS = {"date", "timestamp", "day and month"}
_MONEY = "amount|balance|charge|cost|fare|fee|paid|payment|price|revenue|salary|tax|eur|gbp|usd"
_CODES = r"zip\w*|postal|postcode|phone|plz"
_EPOCHS = {"epoch_s": 1, "epoch_ms": 10**3, "epoch_us": 10**6, "epoch_ns": 10**9}
_EPOCH_SECONDS = (5e8, 4e9)  # 1985 to 2096
_DAYS = {"dmy": "%d{0}%m{0}{1}", "mdy": "%m{0}%d{0}{1}", "": "%d{0}%b{0}{1}"}
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ":%H:%M:%S %z")


@dataclass(frozen=True)
class Spelling:
    """The values of a column that are written in one way."""

    rows: int
    different: int
    places: int
    least: str
    greatest: str


@dataclass
class Column:
    name: str
    heading: Heading
    raw: str
    """Its text, in the table `incoming`."""
    spellings: dict[str, Spelling] = field(default_factory=dict)
    nulls: list[str] = field(default_factory=list)
    type: str = "string"
    format: str | None = None
    doubt: str | None = None

    @property
    def rows(self) -> int:
        return sum(each.rows for each in self.spellings.values())

    @property
    def different(self) -> int:
        return sum(each.different for each in self.spellings.values())

    def is_mostly(self, spellings: set[str]) -> bool:
        """A footer or a typing error is a bad row, not a reason to give up on a type."""
        return _is_most(sum(e.rows for s, e in self.spellings.items() if s in spellings), self.rows)


def _is_most(some: int, rows: int) -> bool:
    return rows - some <= max(rows // 50, 1) and some > rows / 2


def survey(db: duckdb.DuckDBPyConnection, columns: Sequence[Column]) -> None:
    by_raw = {column.raw: column for column in columns}
    db.execute(render("read/define_macros", "duckdb"))
    sql = render("scaffold/survey_values", "duckdb", columns=list(by_raw), nulls=NULL_WORDS)
    for raw, spelling, *figures in db.execute(sql).fetchall():
        if spelling.startswith("null:"):
            by_raw[raw].nulls.append(spelling.removeprefix("null:"))
        else:
            by_raw[raw].spellings[spelling] = Spelling(*figures)


def has_decimal_commas(columns: Sequence[Column]) -> bool:
    """Whether more columns of numbers have a comma, that cannot mark thousands, than a point."""
    numbers = [c.spellings for c in columns if c.spellings.keys() <= _NUMBERS]
    return sum("comma" in each for each in numbers) > sum("point" in each for each in numbers)


def choose_type(
    db: duckdb.DuckDBPyConnection, column: Column, *, commas: bool, dates: str | None
) -> None:
    stored, spellings = column.heading.type, column.spellings.keys()
    fitting = _NUMBERS - {"point"} if commas else {"whole", "point"}
    if stored in (None, "string") and column.is_mostly(_MOMENTS):
        _type_moment(db, column, dates)
    elif spellings == {"whole"} and stored in (None, "string", *INTEGERS):
        _type_whole(column)
    elif stored not in (None, "string"):
        column.type = stored
    elif not spellings:
        return
    elif spellings == {"boolean"}:
        column.type = "boolean"
    elif spellings <= fitting and not has_word(column.name, "id|version"):
        places = max(each.places for each in column.spellings.values())
        column.type = "decimal(18,2)" if places <= 2 and has_word(column.name, _MONEY) else "double"
    elif column.is_mostly(_NUMBERS) and (odd := sorted(spellings - fitting)):
        example = column.spellings[odd[0]].least[:40]
        column.doubt = f"'{column.name}' is a string, as {example!r} is not a plain number."


def _type_whole(column: Column) -> None:
    whole = column.spellings["whole"]
    least, greatest = int(whole.least), int(whole.greatest)
    if has_word(column.name, TIME_WORDS):
        if least >= 19000101 and greatest <= 20991231 and has_word(column.name, r"\w*date|day|dt"):
            column.type = "date"
            return
        for format_, ticks in _EPOCHS.items():
            if _EPOCH_SECONDS[0] * ticks <= least and greatest < _EPOCH_SECONDS[1] * ticks:
                column.type, column.format = "timestamp", format_
                return
    is_code = has_word(column.name, _CODES)
    is_money = has_word(column.name, _MONEY) and max(-least, greatest) < 10**16
    usual = "string" if is_code else "decimal(18,2)" if is_money else "bigint"
    column.type = column.heading.type or usual


def _type_moment(db: duckdb.DuckDBPyConnection, column: Column, dates: str | None) -> None:
    """The order of day and month is written down even if the sample is clear, for later files."""
    if not (unclear := column.spellings.get("day and month")):
        column.type = "timestamp" if "timestamp" in column.spellings else "date"
        return
    orders = _formats_of(unclear.least) | _formats_of(unclear.greatest)
    formats = [None, *(f for f, order in orders.items() if not dates or order in (dates, ""))]
    sql = render("scaffold/count_dates", "duckdb", column=column.raw, formats=formats)
    counts = dict(zip(formats, db.execute(sql).fetchall()[0], strict=True))
    if not _is_most(most := max(counts.values()), column.rows):
        column.doubt = f"'{column.name}' is a string: give it a `format` if it holds dates."
        return
    best = [format_ for format_ in formats if format_ and counts[format_] == most]
    if len({orders[format_] for format_ in best}) > 1:
        raise PipelineError(
            f"in '{column.heading.path}', {unclear.greatest!r} can be read two ways: "
            "add --dates dmy if the day comes first, or --dates mdy"
        )
    has_clock = ":" in unclear.least + unclear.greatest or "timestamp" in column.spellings
    column.type, column.format = "timestamp" if has_clock else "date", next(iter(best), None)


def _formats_of(text: str) -> dict[str, str]:
    """The formats that read a value, each with its order. With points, the day comes first."""
    found = {}
    for order, mark, year, clock in product(_DAYS, "/-.", ("%Y", "%y"), _CLOCKS):
        format_ = _DAYS[order].format(mark, year) + clock
        with suppress(ValueError):
            if (order, mark) != ("mdy", ".") and datetime.strptime(text, format_):
                found[format_] = order
    return found
