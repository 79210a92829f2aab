"""Runs statements in DuckDB and then in Hive: DUCKDB_STATEMENTS CONNECTION SETTINGS STATEMENT...

It uses Retally's client, so that every contender has the same session and polls alike.
"""

import json
import sys

import duckdb

from retally.clients.connections import from_environment
from retally.clients.hive import HiveClient

staging, connection, settings, *statements = sys.argv[1:]
duckdb.execute(staging)
with HiveClient(from_environment(connection), json.loads(settings)) as hive:
    for statement in statements:
        hive.execute(statement)
