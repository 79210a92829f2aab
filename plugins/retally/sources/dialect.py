"""The grammar of delimited text: RFC 4180, with any separator and spaces allowed round quotes.

Python's csv module cannot give a row's own text, nor tell `""` from an empty field.
"""

import re
from collections.abc import Iterable, Iterator

from retally.sources.scans import MAX_CSV_ROW, UnreadableError, too_long

_INSIDE = r'[^"]*+(?:""[^"]*+)*+'


class Dialect:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        mark = re.escape(delimiter)
        bare = f"[^{mark}]*+" if len(delimiter) == 1 else f"(?:(?!{mark}).)*+"
        pad = "" if delimiter == " " else " *+"
        self._field = re.compile(f'(?:{pad}"({_INSIDE})"{pad})?+({bare})({mark})?', re.DOTALL)
        closed = f'(?:{pad}"{_INSIDE}"|(?!{pad}")){bare}{mark}'
        self._ends_in_quotes = re.compile(f'(?:{closed})*+{pad}"{_INSIDE}', re.DOTALL).fullmatch
        self._plain_field = f'(?:"{_INSIDE}"|[^"{mark}]*+)'
        self._is_blank = re.compile(f'(?:{mark}|[ \t]|"[ \t]*")*+').fullmatch

    def rows(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        """Each row that is not blank, with its first line's number and without its line end."""
        remaining = iter(lines)
        for number, line in remaining:
            if '"' in line and self._ends_in_quotes(line):
                line = self._finish(number, line, remaining)
            text = line.rstrip("\r\n")
            if not (self._is_blank(text) and self._has_no_value(text)):
                yield number, text

    def split(self, text: str, *, spaced: bool = False) -> list[str | None] | None:
        """A row's values, None for an empty field; or None if text follows a closing quote."""
        values: list[str | None] = []
        for quoted, bare, separator in (found.groups() for found in self._field.finditer(text)):
            if quoted is not None and bare:
                return None
            if spaced and values:
                bare = bare.removeprefix(" ")
            values.append(bare or None if quoted is None else quoted.replace('""', '"'))
            if not separator:
                break
        return values

    def plain_row(self, width: int) -> re.Pattern[str]:
        """Matches a row of so many fields, each either wholly in quotes or without any."""
        field, mark = self._plain_field, re.escape(self.delimiter)
        return re.compile(f"{field}(?:{mark}{field}){{{width - 1}}}")

    def _has_no_value(self, text: str) -> bool:
        values = self.split(text)
        return values is not None and not any(value and value.strip(" \t") for value in values)

    def _finish(self, number: int, start: str, lines: Iterator[tuple[int, str]]) -> str:
        pieces, size = [start], len(start)
        for _, line in lines:
            pieces.append(line)
            size += len(line)
            if size > MAX_CSV_ROW:
                raise UnreadableError(f"{too_long(number, MAX_CSV_ROW)}, or has an unclosed quote")
            if not self._ends_in_quotes('"' + line):
                return "".join(pieces)
        raise UnreadableError(f"line {number}: a quote is never closed")
