"""Table definitions that many tests start from."""

from datetime import datetime

SALES_HEADER = "id,ts,shop,qty"
OPLOG_HEADER = "row_id,op,op_timestamp,id,shop,qty"


def at(text):
    """A time in January 2025, such as `06 09:30`."""
    return datetime.fromisoformat(f"2025-01-{text}")


def sales(**settings):
    columns = {"id": "int", "ts": "timestamp", "shop": "string", "qty": "bigint"}
    table = {"kind": "events", "source": {"files": "in/*.csv"}, "columns": columns}
    return table | {"time": "ts", "key": ["id"]} | settings


def shops(**settings):
    columns = {"shop": "string", "area": "string"}
    table = {"kind": "lookup", "source": {"files": "shops/*.csv"}, "columns": columns}
    return table | {"key": ["shop"]} | settings


def orders(**settings):
    columns = {"id": "int", "shop": "string", "qty": "bigint"}
    table = {"kind": "changes", "source": {"files": "log/*"}, "columns": columns}
    return table | {"key": ["id"]} | settings


def rollup(source="sales", **settings):
    measures = {"n": "count(*)", "total": "sum(qty)"}
    return {"kind": "rollup", "from": source, "measures": measures} | settings


def write_sales(project, name, *rows):
    """Each row is an id, a time as `at` takes it, a shop and a quantity."""
    lines = (f"{id_},{at(ts)},{shop},{qty}" for id_, ts, shop, qty in rows)
    project.write(f"in/{name}.csv", SALES_HEADER, *lines)
