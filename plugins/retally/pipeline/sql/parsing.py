"""Text into sqlglot's trees, with every function call kept as the user wrote it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot import ErrorLevel, exp, parse_one
from sqlglot.dialects.hive import Hive
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parser import Parser
from sqlglot.parsers.hive import HiveParser

from retally.errors import PipelineError
from retally.pipeline.types import Dialect, parse_type

MAX_LENGTH = 100_000

_SPECIAL_SYNTAX = ("CAST", "EXTRACT")


class _Hive4(Hive):
    NULL_ORDERING = "nulls_are_large"


class _Parser(HiveParser):
    """sqlglot would rewrite calls by its own idea of their meaning, and lose their names."""

    FUNCTIONS = {}  # noqa: RUF012
    FUNCTION_PARSERS = {name: HiveParser.FUNCTION_PARSERS[name] for name in _SPECIAL_SYNTAX}  # noqa: RUF012
    NO_PAREN_FUNCTION_PARSERS = {  # noqa: RUF012
        name: parse for name, parse in HiveParser.NO_PAREN_FUNCTION_PARSERS.items() if name != "IF"
    }

    _parse_types = Parser._parse_types  # Hive's would drop the length of a varchar

    def _warn_unsupported(self) -> None:
        """A statement that cannot be parsed is refused, so there is no need to log it too."""


@contextmanager
def reading(text: str) -> Iterator[exp.Expr]:
    """The one statement or expression in `text`. sqlglot's failures become the user's errors."""
    if len(text) > MAX_LENGTH:
        raise PipelineError(f"SQL cannot be longer than {MAX_LENGTH:,} characters")
    try:
        dialect = _Hive4()
        trees = _Parser(dialect=dialect).parse(dialect.tokenize(text), text)
        found = [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)]
        if len(found) != 1:
            raise PipelineError(f"expected one expression or query, not {len(found)}")
        yield found[0]
    except ParseError as error:
        where = "".join(
            f" at line {found['line']}, column {found['col']}, near '{found['highlight']}'"
            for found in error.errors[:1]
        )
        raise PipelineError(f"the SQL has a syntax error{where}") from None
    except SqlglotError as error:
        raise PipelineError(f"cannot translate the SQL: {error}") from None
    except RecursionError:
        raise PipelineError("the SQL is nested too deeply") from None


def generated(node: exp.Expr, dialect: Dialect) -> str:
    return node.sql(dialect, comments=False, unsupported_level=ErrorLevel.IMMEDIATE)


def function_name(node: exp.Expr) -> str | None:
    return node.name.lower() if isinstance(node, exp.Anonymous) else None


def type_name(node: exp.Expr) -> str:
    text = node.sql("hive").lower()
    return parse_type("decimal(10,0)" if text == "decimal" else text)


def verbatim(sql: str, type_: str = "unknown") -> exp.Expr:
    """A node that sqlglot writes as it is."""
    node = exp.Var(this=sql)
    node.type = exp.DataType.build(type_.replace("void", "null"), dialect="hive")
    return node


def understood(call: exp.Expr) -> exp.Expr:
    """A call as sqlglot knows it, so that it can translate a function outside the subset."""
    compiled: dict[exp.Expr, exp.Expr] = {}

    def stand_in(node: exp.Expr) -> exp.Expr:
        if not (isinstance(node, exp.Var) and node.type):
            return node
        column = exp.column(f"_{len(compiled)}")
        compiled[column] = node
        return column

    known = parse_one(call.transform(stand_in).sql("hive"), "hive")
    return known.transform(lambda node: compiled[node].copy() if node in compiled else node)
