"""Merges an operation log into DuckDB through Arrow: DATABASE STRATEGY COLUMNS FILE.

Only each key's last operation is handed over: `upsert` needs that, and it spares
`delete-insert` its own de-duplication.
"""

import json
import sys

import dlt
import pyarrow as pa
from pyarrow import compute, csv

ARROW_TYPES = {"bigint": "int64", "int": "int32", "string": "string", "timestamp": "timestamp[us]"}

database, strategy, columns, file = sys.argv[1:]
types = {name: pa.type_for_alias(ARROW_TYPES[kind]) for name, kind in json.loads(columns).items()}
log = csv.read_csv(file, convert_options=csv.ConvertOptions(column_types=types))
newest = log.group_by("user_id").aggregate([("row_id", "max")])["row_id_max"]
winners = log.filter(compute.is_in(log["row_id"], newest))
winners = winners.append_column("deleted", compute.equal(winners["op"], "delete"))

users = dlt.resource(
    [winners.drop_columns(["row_id", "op", "op_timestamp"])],
    name="users",
    primary_key="user_id",
    write_disposition={"disposition": "merge", "strategy": strategy, "deduplicated": True},
    columns={"deleted": {"hard_delete": True}, "last_login_time": {"timezone": False}},
)
pipeline = dlt.pipeline(
    "replay", pipelines_dir=".", destination=dlt.destinations.duckdb(database), dataset_name="state"
)
pipeline.config.restore_from_destination = False
pipeline.run(users, loader_file_format="parquet")
