"""DuckDB and Hive behind one small interface, and the ledger that they keep."""
