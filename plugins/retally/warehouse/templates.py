"""Renders the statements in include/sql."""

from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING

from retally import paths
from retally.pipeline.types import Dialect, literal, quote

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, dialect: Dialect, /, **parameters: object) -> str:
    """The SQL of `template`.sql. A file in the dialect's own folder comes first."""
    return _environment(dialect).get_template(f"{template}.sql").render(parameters).strip()


@cache
def _environment(dialect: Dialect) -> Environment:
    import jinja2

    def names(items: Iterable[str], prefix: str = "") -> str:
        return ", ".join(prefix + quote(item, dialect) for item in items)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([paths.SQL_TEMPLATES / dialect, paths.SQL_TEMPLATES]),
        # Compiling the templates would otherwise be a tenth of an hourly run.
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern=f"retally-{dialect}-%s.cache"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "name": partial(quote, dialect=dialect),
        "names": names,
        "literal": partial(literal, dialect=dialect),
    }
    return environment
