"""Usage: DRIVER replace|upsert TABLE FILE writes a Parquet file's rows with `insert_rows`."""

import sys
from importlib import import_module

from airflow.providers.common.sql.hooks.sql import DbApiHook


class Hook(DbApiHook):
    """What the MySQL provider's hook does, which itself cannot be installed without a compiler."""

    conn_name_attr = "mysql_conn_id"
    default_conn_name = "mysql_default"

    def get_conn(self):
        found = self.get_connection(self.get_conn_id())
        return import_module(driver).connect(
            host=found.host,
            port=found.port or 3306,
            user=found.login,
            password=found.password or "",
            database=found.schema,
            charset="utf8mb4",
        )

    @staticmethod
    def _serialize_cell(cell, conn=None):
        return cell


if sys.argv[1:]:
    import duckdb

    driver, statement, table, file = sys.argv[1:]
    changed = duckdb.read_parquet(file)
    rows, columns = changed.fetchall(), changed.columns
    updates = ", ".join(f"{column} = VALUES({column})" for column in columns[2:])
    upsert = {
        "replace_statement_format": "INSERT INTO {} {} VALUES ({}) ON DUPLICATE KEY UPDATE "
        + updates
    }
    # With commit_every=0, executemany writes nothing.
    Hook(**upsert if statement == "upsert" else {}).insert_rows(
        table, rows, columns, commit_every=len(rows), replace=True, executemany=True
    )
