"""Change logs give the same state, log and history on every engine."""

import json
from datetime import datetime

from retally.pipeline.shape import PLACEHOLDER
from tests.contract.tables import OPLOG_HEADER, at, orders, rollup, sales, write_sales


def test_the_highest_sequence_wins_and_rollups_follow(project):
    project.define(
        orders=orders(),
        by_shop=rollup("orders", by=["shop"]),
        edits=rollup("orders_log", every="1d", by=["op"], measures={"n": "count(*)"}),
    )
    day = at("06 00:00")
    project.write(
        "log/2.csv", OPLOG_HEADER, f"9,D,{day},1,,", f"4,U,{day},2,a,5", f"5,I,{day},3,b,"
    )
    project.run()
    project.write(
        "log/1.csv", OPLOG_HEADER, f"1,I,{day},1,a,1", f"2,I,{day},2,c,2", f"10,U,{day},2,b,"
    )
    project.run()

    assert project.rows("SELECT * FROM orders ORDER BY id") == [(2, "b", None), (3, "b", None)]
    assert project.rows("SELECT * FROM by_shop") == [("b", 2, None)]
    assert project.rows("SELECT op, n FROM edits ORDER BY op") == [
        ("delete", 1),
        ("insert", 3),
        ("update", 2),
    ]
    assert project.rows("SELECT op_rank, shop FROM orders_log WHERE id = 2 ORDER BY op_rank") == [
        (1, "c"),
        (2, "a"),
        (3, "b"),
    ]
    gaps = project.status()["orders"].gaps
    assert (gaps.count, gaps.first) == (2, [(3, 3), (6, 8)])
    assert project.verify() == []


def test_a_time_of_any_age_is_a_key(project):
    """Hive finds the rows that leave by their times' seconds, worked out in two different ways."""
    times = [
        "0001-01-01 00:00:00",
        "1500-03-01 00:00:00.000001",
        "1582-10-10 12:00:00",
        "1899-12-31 23:59:59.999999",
        "1969-12-31 23:59:58.5",
        "1970-01-01 00:00:00.0005",
        "2026-03-08 02:30:00",
        "9999-12-31 23:59:59.999999",
    ]
    project.define(orders=orders(columns={"id": "timestamp", "shop": "string", "qty": "int"}))
    for qty in (1, 2):
        lines = [f"{qty}{n},U,{at('06 00:00')},{time},a,{qty}" for n, time in enumerate(times)]
        project.write(f"log/{qty}.csv", OPLOG_HEADER, *lines)
        project.run()

    assert project.rows("SELECT id, qty FROM orders ORDER BY id") == [
        (datetime.fromisoformat(time), 2) for time in times
    ]


def _message(op, lsn, **row):
    return json.dumps({"op": op, "source": {"lsn": lsn, "ts_ms": lsn * 1000}, "after": row or None})


def test_placeholders_and_truncates_are_replayed_in_sequence(project):
    project.define(orders=orders(log="debezium"))
    project.write(
        "log/1.jsonl",
        _message("c", 1, id=1, shop="old", qty=1),
        _message("u", 9, id=2, shop=PLACEHOLDER, qty=2),
    )
    project.run()
    project.write("log/2.jsonl", _message("t", 5), _message("c", 7, id=2, shop="real", qty=1))
    project.run()

    assert project.rows("SELECT * FROM orders") == [(2, "real", 2)]
    history = project.rows(
        "SELECT id, shop, valid_from, valid_to FROM orders_history ORDER BY valid_from"
    )
    assert [(*row[:2], row[2].second, row[3] and row[3].second) for row in history] == [
        (1, "old", 1, 5),
        (2, "real", 7, 9),
        (2, "real", 9, None),
    ]


def test_a_column_is_computed_from_the_value_that_a_placeholder_stands_for(project):
    weight = {"type": "bigint", "expr": "length(shop) * qty"}
    label = {"type": "string", "expr": "concat(upper(shop), cast(weight as string))"}
    columns = orders()["columns"] | {"weight": weight, "label": label}
    project.define(orders=orders(log="debezium", columns=columns))
    project.write(
        "log/1.jsonl",
        _message("c", 1, id=1, shop="elm", qty=1),
        _message("u", 2, id=1, shop=PLACEHOLDER, qty=2),
        _message("u", 3, id=2, shop=PLACEHOLDER, qty=2),
    )
    project.run()

    rows = [(1, "elm", 2, 6, "ELM6"), (2, None, 2, None, None)]
    assert project.rows("SELECT * FROM orders ORDER BY id") == rows
    assert project.rows("SELECT weight FROM orders_log WHERE id = 1 ORDER BY op_rank") == [
        (3,),
        (6,),
    ]


def test_a_join_to_a_changes_table_is_restated_when_it_changes(embedded):
    owners = orders(columns={"shop": "string", "owner": "string"}, key=["shop"])
    embedded.define(sales=sales(), owners=owners, takings=rollup(join=["owners"], by=["owner"]))
    write_sales(embedded, "1", (1, "06 09:00", "a", 1), (2, "06 09:00", "b", 2))
    header, day = "row_id,op,op_timestamp,shop,owner", at("06 00:00")
    embedded.write("log/1.csv", header, f"1,I,{day},a,elm", f"2,I,{day},b,elm")
    embedded.run()
    embedded.write("log/2.csv", header, f"3,D,{day},b,")
    embedded.run()

    assert embedded.rows("SELECT * FROM takings ORDER BY total") == [("elm", 1, 1), (None, 1, 2)]


def test_a_rollup_of_ranks_follows_a_late_operation(embedded):
    embedded.define(orders=orders(), firsts=rollup("orders_log", where="op_rank = 1"))
    embedded.write("log/2.csv", OPLOG_HEADER, f"2,U,{at('06 00:00')},1,a,20")
    embedded.run()
    embedded.write("log/1.csv", OPLOG_HEADER, f"1,I,{at('05 00:00')},1,a,10")
    embedded.run()

    assert embedded.rows("SELECT * FROM firsts") == [(1, 10)]


def test_state_is_provisional_while_a_snapshot_or_a_log_file_is_held(embedded):
    embedded.define(orders=orders(snapshot={"files": "dump/*.csv"}), totals=rollup("orders"))
    embedded.write("dump/1.csv", "id,shop,qty", "1,a,many")
    embedded.write("log/1.csv", OPLOG_HEADER, f"1,Tweak,{at('06 00:00')},1,a,1")
    for _ in range(2):
        assert len(embedded.run(check=False).tables["orders"].held) == 2
    tables = embedded.status()
    assert len(tables["orders"].held) == 2
    assert tables["orders"].provisional
    assert tables["totals"].provisional

    embedded.write("dump/1.csv", "id,shop,qty", "1,a,7")
    embedded.remove("log/1.csv")
    embedded.run()
    assert not any(table.provisional or table.held for table in embedded.status().values())


def test_a_log_that_mixes_tables_across_files_is_held(embedded):
    def message(table):
        return json.dumps(
            {
                "op": "c",
                "source": {"table": table, "lsn": 1},
                "after": {"id": 1, "shop": table, "qty": 1},
            }
        )

    embedded.define(orders=orders(log="debezium"))
    embedded.write("log/1.jsonl", message("orders"))
    embedded.run()
    embedded.write("log/2.jsonl", message("refunds"))

    assert "log_table" in "".join(embedded.run(check=False).problems)
