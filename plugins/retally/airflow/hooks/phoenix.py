"""Phoenix for any DAG, through its query server."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from airflow.sdk import BaseHook

from retally.airflow.connections import from_airflow
from retally.clients.phoenix import PhoenixClient, Row
from retally.errors import RetallyError
from retally.pipeline.compile_phoenix import TableName
from retally.polled.phoenix_table import PhoenixTable, statement


class PhoenixHook(BaseHook):
    """Runs Phoenix SQL, whose parameters are written `?`.

    Each statement commits as it runs, on a cursor of its own, so a hook can be left idle.

    :param phoenix_conn_id: a connection of the type `phoenix`.
    """

    conn_name_attr = "phoenix_conn_id"
    default_conn_name = "phoenix_default"
    conn_type = "phoenix"
    hook_name = "Phoenix Query Server"

    def __init__(self, phoenix_conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.phoenix_conn_id = phoenix_conn_id

    def get_conn(self) -> PhoenixClient:
        """A new client, for a `with` block."""
        return PhoenixClient(from_airflow(self.phoenix_conn_id))

    def test_connection(self) -> tuple[bool, str]:
        try:
            self.get_first("SELECT 1")
        except RetallyError as error:
            return False, str(error)
        return True, "Connection successfully tested"

    def run(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Runs one statement, and gives the number of rows that it wrote or deleted."""
        with self.get_conn() as client:
            return client.execute(sql, parameters)

    def get_records(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return list(self.iterate(sql, parameters))

    def get_first(self, sql: str, parameters: Sequence[object] = ()) -> Row | None:
        with self.get_conn() as client, client.query(sql, parameters) as result:
            return next(result.rows, None)

    def iterate(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Row]:
        """A query's rows, fetched a page at a time."""
        with self.get_conn() as client, client.query(sql, parameters) as result:
            yield from result.rows

    def upsert_rows(
        self, table: str, rows: Iterable[Sequence[Any]], target_fields: Sequence[str] = ()
    ) -> None:
        """Writes rows in batches. They have the `target_fields`, or else all the columns."""
        with self.get_conn() as client:
            found = PhoenixTable.describe(client, TableName.parse(table))
            columns = [found.column(name) for name in target_fields or found.columns]
            sql = statement("upsert_row", table=found, columns=columns, dynamic=None)
            client.execute_many(sql, rows)
