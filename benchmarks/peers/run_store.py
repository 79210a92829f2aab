"""Usage events in a store, by hand: drop STORE TABLE, write STORE TABLE FILE, or read STORE TABLE.

`write` keeps the file's rows in DuckDB, and sends them in bulk. `read` keeps the store's rows,
unless it can aggregate them itself, and their hourly totals. HBase and Phoenix go through Retally's
clients.
"""

import sys
from contextlib import closing

import duckdb

from retally.clients.connections import from_environment

action, store, table, *file = sys.argv[1:]
NAMES = ("tenant_id", "event_ts", "id", "payload_value")
LISTED = ", ".join(NAMES)
TYPED = "tenant_id {0}, event_ts {1}, id {0} PRIMARY KEY, payload_value bigint"
HOURLY = """
CREATE TABLE hourly AS SELECT date_trunc('hour', event_ts::timestamp) AS event_ts, count(*) AS n,
sum(payload_value::bigint)::bigint AS total FROM {} GROUP BY ALL
"""


def keep(rows, name="events", names=NAMES):
    import pyarrow

    db.register("arrived", pyarrow.table(dict(zip(names, zip(*rows, strict=True), strict=True))))
    db.execute(f"CREATE TABLE {name} AS FROM arrived")
    if name == "events":
        db.execute(HOURLY.format(name))


def loaded(columns="*"):
    db.execute("CREATE TABLE events AS FROM read_parquet(?)", file)
    return db.execute(f"SELECT {columns} FROM events").fetchall()


def in_sql(found):
    login = {"host": found.host, "port": found.port, "user": found.login}
    if store == "mysql":
        import pymysql

        session, time = pymysql.connect(**login, database=found.schema), "datetime(6)"
    else:
        import psycopg

        session, time = psycopg.connect(**login, dbname=found.schema), "timestamp"
    cursor = session.cursor()
    if action == "drop":
        cursor.execute(f"DROP TABLE IF EXISTS {table}")
    elif action == "read":
        cursor.execute(f"SELECT {LISTED} FROM {table}")
        keep(cursor.fetchall())
    else:
        cursor.execute(f"CREATE TABLE {table} ({TYPED.format('varchar(99)', time)})")
        if store == "mysql":
            cursor.executemany(f"INSERT INTO {table} VALUES (%s, %s, %s, %s)", loaded())
        else:
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in loaded():
                    copy.write_row(row)
    session.commit()


def in_cassandra(found):
    from cassandra.cluster import Cluster
    from cassandra.concurrent import execute_concurrent_with_args

    with Cluster([found.host], found.port) as cluster:
        session, name = cluster.connect(), f"bench_retally.{table}"
        if action == "drop":
            single = "{'class': 'SimpleStrategy', 'replication_factor': 1}"
            session.execute(
                f"CREATE KEYSPACE IF NOT EXISTS bench_retally WITH replication = {single}"
            )
            session.execute(f"DROP TABLE IF EXISTS {name}")
        elif action == "read":
            keep(session.execute(f"SELECT {LISTED} FROM {name}"))
        else:
            session.execute(f"CREATE TABLE {name} ({TYPED.format('text', 'timestamp')})")
            insert = session.prepare(f"INSERT INTO {name} ({LISTED}) VALUES (?, ?, ?, ?)")
            execute_concurrent_with_args(session, insert, loaded())


def in_hbase(found):
    from retally.clients.hbase import HBaseClient

    columns = [f"cf1:{name}".encode() for name in NAMES]
    with HBaseClient(found) as hbase:
        if action == "drop":
            hbase.drop_table(table)
        elif action == "read":
            keep([row.cells[column].decode() for column in columns] for row in hbase.scan(table))
        else:
            hbase.create_table(table, ["cf1"])
            with hbase.writer(table) as writer:
                for row in loaded("encode(COLUMNS(*)::string)"):
                    writer.put(row[2], dict(zip(columns, row, strict=True)))


def in_phoenix(found):
    from retally.clients.phoenix import PhoenixClient

    with PhoenixClient(found) as phoenix:
        if action == "drop":
            phoenix.execute(f"DROP TABLE IF EXISTS {table}")
        elif action == "read":
            hour = "FLOOR(TO_NUMBER(event_ts) / 3600000)"
            totals = f"SELECT {hour}, count(*), sum(payload_value) FROM {table} GROUP BY {hour}"
            keep(phoenix.fetch(totals), "hourly", ("hour", "n", "total"))
        else:
            phoenix.execute(f"CREATE TABLE {table} ({TYPED.format('varchar', 'timestamp')})")
            phoenix.execute_many(f"UPSERT INTO {table} ({LISTED}) VALUES (?, ?, ?, ?)", loaded())


with closing(duckdb.connect("bench.duckdb" if action != "drop" else ":memory:")) as db:
    if store == "table":
        db.execute(HOURLY.format(f"raw.{table}"))
    else:
        others = {"cassandra": in_cassandra, "hbase": in_hbase, "phoenix": in_phoenix}
        others.get(store, in_sql)(from_environment(f"{store}_default"))
