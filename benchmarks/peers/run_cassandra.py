"""Usage: retally|loop TABLE reads a table, and saves its count and a column's sum in read.json."""

import json
import sys
from itertools import chain
from pathlib import Path

from retally.clients.connections import from_environment

COLUMNS = {
    "tenant_id": "string",
    "event_ts": "timestamp",
    "id": "string",
    "payload_type": "string",
    "payload_value": "bigint",
}


def loop(table):
    from cassandra.cluster import Cluster

    found = from_environment("cassandra_default")
    with Cluster([found.host], found.port or 9042) as cluster:
        yield from cluster.connect().execute(f"SELECT {', '.join(COLUMNS)} FROM {table}")


def retally(table):
    from retally.pipeline.buckets import Interval
    from retally.pipeline.shape import Field, Shape
    from retally.pipeline.spec import CassandraSource
    from retally.polled import open_reader

    source = CassandraSource(connection="cassandra_default", table=table)
    shape = Shape(fields=tuple(Field(name=c, source=c, type=t) for c, t in COLUMNS.items()))
    with open_reader(source, shape, from_environment) as reader:
        yield from chain.from_iterable(reader.read(Interval()).pages)


rows = total = 0
for row in {"loop": loop, "retally": retally}[sys.argv[1]](sys.argv[2]):
    rows += 1
    total += row[-1]
Path("read.json").write_text(json.dumps([rows, total]))
