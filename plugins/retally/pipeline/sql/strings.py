"""String functions. Positions count characters, from 1.

Hive's own substr, instr and lpad count an emoji as two, so they are built from ones that do not.
"""

import re

from retally.pipeline.sql.casts import convert, expect
from retally.pipeline.sql.terms import OutsideSubset, Term, constant, fixed

_LONGEST = 2**30
_WIDEST_PAD = 10_000
_WILDCARDS = {"%": ".*", "_": "."}


def concat(first: Term, *rest: Term) -> Term:
    parts = [convert(term, "string").sql for term in (first, *rest)]
    return first.then("string", f"({' || '.join(parts)})", hive=f"concat({', '.join(parts)})")


def concat_ws(separator: Term, first: Term, *rest: Term) -> Term:
    parts = [expect(separator, "string"), *(convert(term, "string") for term in (first, *rest))]
    return first.then("string", f"concat_ws({', '.join(map(str, parts))})")


def length(text: Term) -> Term:
    return text.then("int", f"CAST(length({expect(text, 'string')}) AS int)")


def upper(text: Term) -> Term:
    # Java's rules make two letters of this one.
    text = expect(text, "string")
    return text.then("string", f"upper(replace({text}, 'ß', 'SS'))", hive=f"upper({text})")


def lower(text: Term) -> Term:
    # Java's rules for these two depend on the letters round them.
    text = expect(text, "string")
    plain = f"replace(replace({text}, '\u03a3', '\u03c3'), '\u0130', 'i')"
    return text.then("string", f"lower({text})", hive=f"lower({plain})")


def trim(name: str, text: Term) -> Term:
    # DuckDB would take every kind of space.
    text = expect(text, "string")
    return text.then("string", f"{name}({text}, ' ')", hive=f"{name}({text})")


def replace(text: Term, old: Term, new: Term) -> Term:
    text, old, new = (expect(term, "string") for term in (text, old, new))
    # Hive would find the empty string between every two characters.
    found = new if old.constant else f"CASE WHEN {old} = '' THEN '' ELSE {new} END"
    return text.then("string", f"replace({text}, {old}, {found})")


def substr(text: Term, start: Term, count: Term | None = None) -> Term:
    """0 is the first character too, and a start before the first gives nothing."""
    text, start = expect(text, "string"), _position(start)
    if isinstance(start.constant, int) and start.constant >= 0:
        skip = str(max(start.constant - 1, 0))
    else:
        size = length(text)
        skip = (
            f"CASE WHEN {start} > 0 THEN {start} - 1 WHEN {start} = 0 THEN 0"
            f" WHEN {start} < -{size} THEN {size} ELSE {size} + {start} END"
        )
    take = str(_LONGEST)
    if count is not None:
        count = _position(count)
        take = f"CASE WHEN {count} < 0 THEN 0 ELSE {count} END"
    pattern = f"concat('(?s)^.{{', {skip}, '}}(.{{0,', {take}, '}})')"
    return text.then(
        "string",
        f"substr({text}, {skip} + 1, {take})",
        hive=f"regexp_extract({text}, {pattern}, 1)",
    )


def instr(text: Term, wanted: Term) -> Term:
    text, wanted = expect(text, "string"), expect(wanted, "string")
    found = f"instr({text}, {wanted})"
    counted = (
        f"CASE WHEN {text} IS NOT NULL AND {wanted} = '' THEN 1 WHEN {found} > 0"
        f" THEN length(substring_index({text}, {wanted}, 1)) + 1 ELSE {found} END"
    )
    return text.then("int", f"CAST({found} AS int)", hive=counted)


def locate(wanted: Term, text: Term) -> Term:
    return instr(text, wanted)


def pad(name: str, text: Term, width: Term, filler: Term) -> Term:
    size = fixed(width, int, "the width")
    if not (0 <= size <= _WIDEST_PAD and fixed(filler, str, "the filler")):
        raise OutsideSubset(f"the width must be from 0 to {_WIDEST_PAD}, and the filler not empty")
    text, first = convert(text, "string"), constant(1, text.dialect)
    missing = text.then("int", f"({width} - {length(text)})")
    padding = substr(text.then("string", f"repeat({filler}, {width})"), first, missing)
    kept = substr(text, first, width)
    return concat(padding, kept) if name == "lpad" else concat(kept, padding)


def like(text: Term, pattern: Term) -> Term:
    """A backslash is itself unless `%` or `_` follows it."""
    text, written = expect(text, "string"), fixed(pattern, str, "LIKE's pattern")
    if not set(written.strip("%")) & set("%_\\"):
        return text.then("boolean", f"({text} LIKE {pattern})")
    # In other patterns, Hive's wildcards sometimes miss a line end.
    pieces = re.findall(r"(?s)\\[%_]|.", written)
    body = "".join(_WILDCARDS.get(piece) or re.escape(piece[-1]) for piece in pieces)
    regex = text.text(rf"(?s)^{body}\z")
    return text.then("boolean", f"regexp_matches({text}, {regex})", hive=f"({text} RLIKE {regex})")


def _position(term: Term) -> Term:
    return convert(expect(term, "integer"), "int")
