"""A table in MySQL, MariaDB or PostgreSQL, for the statements in include/sql/databases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retally.clients.sql import Database, Row
from retally.warehouse.templates import render


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """The server's name for it, without any length."""
    comment: str | None
    is_nullable: bool
    is_generated: bool
    leads_an_index: bool


@dataclass(frozen=True)
class SqlTable:
    database: Database
    name: str
    """With its schema in front, if it is not in the connection's own."""

    def beside(self, name: str) -> SqlTable:
        """Another table in the same schema."""
        schema, dot, _ = self.name.rpartition(".")
        return SqlTable(self.database, schema + dot + name)

    def columns(self) -> list[Column]:
        """Empty if there is no such table."""
        return [Column(*row) for row in self.run("describe_table")]

    def sql(self, template: str, /, **parameters: object) -> str:
        """The session quotes names and text as DuckDB does."""
        place = {"table": self.name, "flavour": self.database.flavour}
        return render(f"databases/{template}", "duckdb", **place, **parameters)

    def run(self, template: str, /, **parameters: object) -> Sequence[Row]:
        return self.database.execute(self.sql(template, **parameters))

    def pages(self, template: str, /, **parameters: object) -> Iterator[Sequence[Row]]:
        return self.database.pages(self.sql(template, **parameters))
