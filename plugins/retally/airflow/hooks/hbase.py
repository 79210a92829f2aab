"""HBase for any DAG, through its Thrift2 server."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from airflow.sdk import BaseHook

from retally.airflow.connections import from_airflow
from retally.clients.hbase import HBaseClient, Row
from retally.clients.hbase_writer import Text, Writer
from retally.errors import RetallyError


class HBaseHook(BaseHook):
    """Reads and writes HBase. Columns are `family:qualifier`; text is sent as UTF-8.

    Writes are batched by size and go through the write-ahead log. Lost connections are opened
    again, and scans go on from their last row.

    :param hbase_conn_id: a connection of the type `hbase`.
    """

    conn_name_attr = "hbase_conn_id"
    default_conn_name = "hbase_default"
    conn_type = "hbase"
    hook_name = "HBase (Thrift2)"

    def __init__(self, hbase_conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.hbase_conn_id = hbase_conn_id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.get_conn().close()

    def get_conn(self) -> HBaseClient:
        return self._client

    def test_connection(self) -> tuple[bool, str]:
        try:
            with self:
                self.table_exists("hbase:meta")
        except RetallyError as error:
            return False, str(error)
        return True, "Connection successfully tested"

    def table_exists(self, table: str) -> bool:
        return self._client.exists(table)

    def create_table(
        self,
        table: str,
        families: Iterable[str] | Mapping[str, Mapping[str, str]] = ("cf1",),
        splits: Sequence[Text] = (),
    ) -> None:
        """Makes a table unless it exists. Families may have attributes, such as `VERSIONS`."""
        self._client.create_table(table, families, splits)

    def drop_table(self, table: str) -> None:
        self._client.drop_table(table)

    def writer(self, table: str, *, timestamp: int | None = None) -> Writer:
        """For a `with` block of `put` and `delete` calls, which take effect in their order."""
        return self._client.writer(table, timestamp=timestamp)

    def put_rows(
        self,
        table: str,
        rows: Iterable[tuple[Text, Mapping[Any, Text]]],
        *,
        timestamp: int | None = None,
    ) -> None:
        """Writes pairs of a key and its cells."""
        with self.writer(table, timestamp=timestamp) as writer:
            for key, cells in rows:
                writer.put(key, cells)

    def delete_rows(
        self, table: str, keys: Iterable[Text], *, timestamp: int | None = None
    ) -> None:
        with self.writer(table, timestamp=timestamp) as writer:
            for key in keys:
                writer.delete(key)

    def get_row(self, table: str, key: Text, columns: Iterable[Text] = ()) -> Row | None:
        return next(self.get_rows(table, [key], columns), None)

    def get_rows(
        self, table: str, keys: Iterable[Text], columns: Iterable[Text] = ()
    ) -> Iterator[Row]:
        """Those of the rows that exist, in order."""
        return self._client.get(table, keys, columns)

    def scan(
        self,
        table: str,
        start: Text = b"",
        stop: Text = b"",
        columns: Iterable[Text] = (),
        *,
        written_since: int | None = None,
        where: Text | None = None,
    ) -> Iterator[Row]:
        """The rows from `start` up to, but without, `stop`. `where` is an HBase filter string."""
        return self._client.scan(
            table, start, stop, columns, written_since=written_since, where=where
        )

    @cached_property
    def _client(self) -> HBaseClient:
        return HBaseClient(from_airflow(self.hbase_conn_id))
