"""The `airflow_local_settings` of `retally up`, which lets its processes share SQLite."""

from sqlalchemy import Connection, Engine, event

__all__: list[str] = []


@event.listens_for(Engine, "savepoint")
def _lock_before_savepoint(connection: Connection, _name: str | None) -> None:
    """A savepoint begins a transaction that reads first, as creating a backfill's runs does.

    If anyone commits before its first write, SQLite fails that write at once and does not wait.
    """
    driver = connection.connection.driver_connection
    if connection.dialect.name == "sqlite" and driver and not driver.in_transaction:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
