"""Refuses every statement but a SELECT that reads only tables."""

from sqlglot import exp

from retally.errors import PipelineError
from retally.pipeline.sql.parsing import function_name

_WRITES = (exp.DDL, exp.DML, exp.Drop, exp.Alter, exp.Command, exp.Into, exp.Lock)
# These run code, or reach files, settings or sequences.
_UNSAFE_FUNCTIONS = frozenset(
    {"reflect", "reflect2", "java_method", "in_file", "get_splits", "get_llap_splits"}
    | {"getenv", "current_setting", "getvariable", "nextval", "setseed", "write_log"}
)
_ROW_MAKERS = ("explode", "posexplode", "inline", "stack", "json_tuple", "parse_url_tuple")
# DuckDB reads the table `a.csv` from the file of that name.
_FILE_ENDINGS = frozenset(
    {"csv", "tsv", "json", "jsonl", "ndjson", "parquet", "avro", "xlsx", "db", "ddb", "duckdb"}
)


def require_read_only(tree: exp.Expr) -> None:
    if not isinstance(tree, exp.Query) or tree.find(*_WRITES):
        raise PipelineError("only a read-only SELECT is allowed")
    for node in tree.walk():
        if (name := function_name(node)) in _UNSAFE_FUNCTIONS:
            raise PipelineError(f"the function {name}() is not allowed")
        if isinstance(node, exp.QueryTransform | exp.Transform):
            raise PipelineError("TRANSFORM is not allowed")
        if isinstance(node, exp.Placeholder | exp.Parameter):
            raise PipelineError("a query cannot have parameters")
        if isinstance(node, exp.Filter) or (isinstance(node, exp.Star) and any(node.args.values())):
            raise PipelineError(f"this is not Hive SQL: {node.sql()[:60]}")
        if _reads_something_else(node):
            raise PipelineError(f"only tables can be read, not {node.sql('hive')[:60]}")


def _reads_something_else(node: exp.Expr) -> bool:
    if isinstance(node, exp.Lateral):
        return not (isinstance(node.this, exp.Subquery) or function_name(node.this) in _ROW_MAKERS)
    if not isinstance(node, exp.Table):
        return False
    parts = node.parts
    is_plain = all(
        isinstance(part, exp.Identifier) and part.name.replace("_", "a").isalnum() for part in parts
    )
    is_file = len(parts) == 2 and node.name.lower() in _FILE_ENDINGS
    return not is_plain or is_file or not 1 <= len(parts) <= 2
