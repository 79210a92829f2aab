"""Reads a table that is already in the warehouse, for a lookup, a snapshot or a change log."""

from retally.pipeline.buckets import Interval
from retally.polled import Pages, Reader
from retally.warehouse.base import Warehouse
from retally.warehouse.local import pages


class TableReader(Reader):
    def __init__(self, warehouse: Warehouse, table: str) -> None:
        self._warehouse = warehouse
        self._table = table

    def read(self, interval: Interval) -> Pages:
        result = self._warehouse.query(self._warehouse.sql("select_source", table=self._table))
        return Pages(result.columns, pages(result.rows))
