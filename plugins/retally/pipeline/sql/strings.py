"""String functions. Positions count characters, from 1."""

from retally.pipeline.sql.casts import convert, expect
from retally.pipeline.sql.terms import OutsideSubset, Term, fixed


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
    return text.then("string", f"lower({expect(text, 'string')})")


def trim(name: str, text: Term) -> Term:
    # DuckDB would take every kind of space.
    text = expect(text, "string")
    return text.then("string", f"{name}({text}, ' ')", hive=f"{name}({text})")


def replace(text: Term, old: Term, new: Term) -> Term:
    text, old, new = (expect(term, "string") for term in (text, old, new))
    return text.then("string", f"replace({text}, {old}, {new})")


def substr(text: Term, start: Term, count: Term | None = None) -> Term:
    text, start = expect(text, "string"), _position(start)
    rest = "" if count is None else f", {_position(count)}"
    if text.on_hive:
        return text.then("string", f"substr({text}, {start}{rest})")
    # To Hive, 0 is the first character too, and there is nothing before the first.
    tail = f"substr({text}, {start})"
    if not (isinstance(start.constant, int) and start.constant > 0):
        tail = f"CASE WHEN {start} < -length({text}) THEN '' ELSE {tail} END"
    if count is not None:
        tail = f"substr({tail}, 1{rest})"
    return text.then("string", tail)


def instr(text: Term, wanted: Term) -> Term:
    text, wanted = expect(text, "string"), expect(wanted, "string")
    return text.then("int", f"CAST(instr({text}, {wanted}) AS int)")


def locate(wanted: Term, text: Term) -> Term:
    return instr(text, wanted)


def pad(name: str, text: Term, width: Term, filler: Term) -> Term:
    if fixed(width, int, "the width") < 0 or not fixed(filler, str, "the filler"):
        raise OutsideSubset("the width cannot be negative, nor the filler empty")
    return text.then("string", f"{name}({convert(text, 'string')}, {width}, {filler})")


def like(text: Term, pattern: Term) -> Term:
    """In Hive, a backslash is itself unless `%` or `_` follows it."""
    text, written = expect(text, "string"), fixed(pattern, str, "LIKE's pattern")
    escaped = written.replace("\\", "\\\\").replace("\\\\%", "\\%").replace("\\\\_", "\\_")
    escape = " ESCAPE '\\'" if "\\" in written else ""
    return text.then(
        "boolean", f"({text} LIKE {text.text(escaped)}{escape})", hive=f"({text} LIKE {pattern})"
    )


def _position(term: Term) -> Term:
    return convert(expect(term, "integer"), "int")
