"""Runs statements in a DuckDB database: DATABASE STATEMENTS."""

import sys

import duckdb

database, statements = sys.argv[1:]
with duckdb.connect(database) as engine:
    engine.execute(statements)
