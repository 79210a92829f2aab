"""Copies in the real HBase."""

import random
from datetime import datetime

import pytest

from retally.clients.hbase_transport import Channel
from retally.errors import DataError, TransientError
from retally.publish.hbase import HBasePublisher
from retally.publish.hbase_read import Selection, read_copy

pytestmark = pytest.mark.service

HEADER = "row_id,op,op_timestamp,id,name,city"
COLUMNS = {"id": "int", "name": "string", "city": "string"}


def define(project, table, columns=COLUMNS, **options):
    users = {"kind": "changes", "source": {"files": "log/*.csv"}, "columns": columns, "key": ["id"]}
    copy = {"hbase": "hbase_default", "table": table} | options
    project.define(users=users | {"publish": [copy]})


def log(project, *operations):
    """Writes a file of `row_id,op,id,name,city` lines."""
    lines = ["{},{},2026-01-05 09:00:00,{}".format(*each.split(",", 2)) for each in operations]
    project.write(f"log/{len(list(project.folder.glob('log/*'))):03}.csv", HEADER, *lines)


def run(project, *operations):
    log(project, *operations)
    [report] = project.run().copies.values()
    return report


def interrupted(project, monkeypatch, after):
    """A run that is killed once HBase has taken so many writes. Says whether it was."""
    call, writes = Channel.call, []

    def dying(self, method, *arguments):
        result = call(self, method, *arguments)
        if method in ("putMultiple", "deleteMultiple", "mutateRow"):
            writes.append(method)
            if len(writes) >= after:
                raise KeyboardInterrupt
        return result

    with monkeypatch.context() as patch:
        patch.setattr(Channel, "call", dying)
        patch.setattr("retally.clients.hbase_writer._OVERHEAD", 50_000)  # Many small batches.
        try:
            project.run()
        except KeyboardInterrupt:
            return True
    return False


def test_shuffled_repeated_and_interrupted_replays_leave_the_live_rows(project, hbase, monkeypatch):
    chance, live, operations = random.Random(6), {}, []
    for number in range(400):
        key, op = str(chance.randrange(60)), chance.choice("IUUD")
        row = {"id": key, "name": chance.choice(["", "a", "b"]), "city": chance.choice(["", "x|y"])}
        operations.append(f"{number},{op},{','.join(row.values())}")
        live[key] = op != "D" and {name: value for name, value in row.items() if value}
    live = {key: row for key, row in live.items() if row}
    operations += chance.sample(operations, 50)
    chance.shuffle(operations)

    define(project, table := hbase.name("city"), indexes=["city"])
    files = 3 if project.engine == "hive" else 9
    for at in range(files):
        log(project, *operations[at::files])
        if at % 3 == 1:
            project.run()
        else:
            assert interrupted(project, monkeypatch, after=chance.randint(1, 3))
    project.run()
    assert hbase.dump(table) == live
    assert len(hbase.dump(f"{table}__by_city")) == len(live)
    hbase.compact(table)
    assert hbase.dump(table) == live
    assert project.verify() == []


def test_only_changes_are_sent_even_within_one_millisecond(embedded, hbase, monkeypatch):
    monkeypatch.setattr("retally.tables.step.utcnow", lambda: datetime(2026, 1, 5))
    define(embedded, table := hbase.name())
    run(embedded, "1,I,1,Ann,Oslo", "2,I,2,Bob,Rome", "3,I,3,Cy,Bern")
    [untouched] = hbase.get(table, ["3"])
    assert run(embedded, "4,D,1,,", "5,U,2,Bob,").added == 1
    assert "1" not in hbase.dump(table)
    run(embedded, "6,I,1,,Lima")
    assert hbase.dump(table) == {
        "1": {"id": "1", "city": "Lima"},
        "2": {"id": "2", "name": "Bob"},
        "3": {"id": "3", "name": "Cy", "city": "Bern"},
    }
    assert list(hbase.get(table, ["3"])) == [untouched]


def test_a_row_that_came_and_went_between_cursors_is_deleted(embedded, hbase, monkeypatch):
    define(embedded, table := hbase.name())
    run(embedded, "1,I,1,a,a")
    log(embedded, "2,I,2,b,b")
    assert interrupted(embedded, monkeypatch, after=1)
    assert "2" in hbase.dump(table)
    run(embedded, "3,D,2,,")
    assert list(hbase.dump(table)) == ["1"]


def test_a_stale_retry_changes_nothing_even_after_a_compaction(embedded, hbase, monkeypatch):
    define(embedded, table := hbase.name())
    run(embedded, "1,I,1,a,a", "2,I,2,a,a", "3,I,3,a,a", "4,I,4,a,a", "5,I,5,a,a")
    log(embedded, "6,U,1,old,old", "7,U,2,old,old", "8,D,3,,", "9,U,4,old,old", "10,U,5,old,")
    expected = {key: {"id": key, "name": "new", "city": "new"} for key in "135"}
    expected["4"] = {"id": "4", "name": "new"}
    send, seen = HBasePublisher.send, []

    def overtaken(self, shipment):
        monkeypatch.setattr(HBasePublisher, "send", send)
        run(
            embedded,
            "11,U,1,new,new",
            "12,D,2,,",
            "13,I,3,new,new",
            "14,U,4,new,",
            "15,U,5,new,new",
        )
        hbase.compact(table)
        send(self, shipment)
        seen.append(hbase.dump(table))

    monkeypatch.setattr(HBasePublisher, "send", overtaken)
    embedded.run()
    assert seen == [expected]
    embedded.run()
    assert hbase.dump(table) == expected


def test_an_outage_fails_only_the_copy_and_the_next_run_catches_up(embedded, hbase, monkeypatch):
    define(embedded, table := hbase.name())
    run(embedded, "1,I,1,Ann,", "2,I,2,Bob,")
    with monkeypatch.context() as patch:
        patch.setenv("AIRFLOW_CONN_HBASE_DEFAULT", "hbase://127.0.0.1:9090?retries=0")
        patch.setattr("socket.create_connection", refuse)
        for operations in (["3,D,1,,", "4,I,3,Cy,"], ["5,D,3,,", "6,I,4,Di,"]):
            log(embedded, *operations)
            outcome = embedded.run(check=False)
            assert [type(each).__mro__.count(TransientError) for each in outcome.failures] == [1]
            assert outcome.tables["users"].error is None
    embedded.run()
    assert list(hbase.dump(table)) == ["2", "4"]


def refuse(*_):
    raise ConnectionRefusedError


def test_a_copy_that_was_dropped_or_emptied_is_filled_again(embedded, hbase, monkeypatch):
    define(embedded, table := hbase.name())
    run(embedded, *(f"{n},I,{n},Ann," for n in range(40)))
    rows = hbase.dump(table)
    hbase.drop_table(table)
    assert [each.problem for each in embedded.verify()] == ["differs from its table in 40 rows"]
    assert interrupted(embedded, monkeypatch, after=1)
    assert 0 < len(hbase.dump(table)) < 40
    embedded.run()
    assert hbase.dump(table) == rows
    with hbase.writer(table) as writer:
        for key in rows:
            writer.delete(key)
    embedded.run()
    assert hbase.dump(table) == rows


def test_verify_finds_tampering_and_a_full_send_mends_it(embedded, hbase):
    define(embedded, table := hbase.name())
    run(embedded, "1,I,1,Ann,", "2,I,2,Bob,", "3,I,3,Cy,")
    rows = hbase.dump(table)
    hbase.put(table, "1", city="Nowhere")
    hbase.delete(table, "2")
    hbase.put(table, "9", id="9")
    [finding] = embedded.verify()
    assert [row[1:3] for row in finding.rows] == [
        ("1", "in the copy"),
        ("1", "missing"),
        ("2", "missing"),
        ("9", "in the copy"),
    ]
    embedded.runner.publish("users", everything=True).check()
    assert hbase.dump(table) == rows


def test_a_changed_layout_leaves_nothing_of_the_old_one(embedded, hbase):
    define(embedded, table := hbase.name())
    run(embedded, "1,I,1,Ann,Oslo", "2,I,2,Bob,")
    define(embedded, table, row_key=["city", "id"], separator="/")
    embedded.run()
    run(embedded, "3,U,1,Ann,Rome")
    assert list(hbase.dump(table)) == ["Rome/1", "\\N/2"]
    define(embedded, table, {"id": "int", "name": "string"}, family="d", encoding="binary")
    embedded.run()
    assert {row.key: row.cells for row in hbase.scan(table)} == {
        b"\0\0\0\1": {b"d:id": b"\0\0\0\1", b"d:name": b"Ann"},
        b"\0\0\0\2": {b"d:id": b"\0\0\0\2", b"d:name": b"Bob"},
    }


def test_an_adopted_table_keeps_all_that_others_wrote(embedded, hbase):
    table = hbase.table("cf1", "cf2")
    hbase.put(table, "1", name="theirs", city="theirs", note="theirs")
    hbase.put(table, "7", name="theirs")
    with hbase.writer(table) as writer:
        writer.put("2", {"cf2:x": "theirs"})
    before = hbase.dump(table)
    define(embedded, table)
    with pytest.raises(DataError, match="adopt: true"):
        run(embedded, "1,I,1,Ann,", "2,I,2,Bob,", "3,I,3,Cy,")
    assert hbase.dump(table) == before

    define(embedded, table, adopt=True)
    embedded.run()
    mark = {"_retally": f"{embedded.pipeline.database}.users"}
    assert hbase.dump(table)["1"] == {"id": "1", "name": "Ann", "note": "theirs"} | mark
    log(embedded, "4,I,7,unsent,")
    embedded.runner.refresh(["users"]).check()
    run(embedded, "5,D,7,,", "6,D,2,,")
    assert embedded.verify() == []
    define(embedded, table, adopt=True, row_key=["name", "id"])
    embedded.run()
    assert hbase.dump(table) == {
        "1": {"note": "theirs"},
        "2": {"cf2:x": "theirs"},
        "7": {"name": "theirs"},
        "Ann|1": {"id": "1", "name": "Ann"} | mark,
        "Cy|3": {"id": "3", "name": "Cy"} | mark,
    }
    pipeline = embedded.pipeline
    found = read_copy(hbase, pipeline, pipeline.table("users").copies[0], Selection(["name"]))
    assert list(found) == [("Ann",), ("Cy",)]


def test_rows_too_wide_for_a_little_memory_are_published(embedded, hbase):
    define(embedded, table := hbase.name())
    names = {str(n): random.Random(n).randbytes(400_000).hex() for n in range(60)}
    run(embedded, *(f"{n},I,{n},{name}," for n, name in names.items()))
    assert {key: row["name"] for key, row in hbase.dump(table).items()} == names


def test_a_row_of_only_nulls_is_still_a_row(embedded, hbase):
    define(embedded, table := hbase.name())
    users = {"kind": "changes", "source": {"files": "log/*.csv"}, "columns": COLUMNS, "key": ["id"]}
    cities = {"kind": "rollup", "from": "users", "by": ["city"], "measures": {"last": "max(name)"}}
    copy = {"hbase": "hbase_default", "table": table}
    embedded.define(users=users, cities=cities | {"publish": [copy]})
    run(embedded, "1,I,1,,", '2,I,2,Bob,""')
    assert {key: list(row) for key, row in hbase.dump(table).items()} == {
        "\\N": ["_retally"],
        "\\E": ["city", "last"],
    }
    run(embedded, "3,U,1,Ann,")
    assert hbase.dump(table)["\\N"] == {"last": "Ann"}
    assert embedded.verify() == []


def test_salt_spreads_rows_and_reads_gather_them(embedded, hbase):
    define(embedded, table := hbase.name(), salt=3, row_key=["city", "id"])
    run(embedded, *(f"{n},I,{n},,{'Oslo' if n % 4 else ''}" for n in range(40)))
    assert {key[:2] for key in hbase.dump(table)} == {"0|", "1|", "2|"}
    pipeline, before = embedded.pipeline, hbase.rows_read
    homeless = Selection(["id", "name"], {"city": None})
    found = read_copy(hbase, pipeline, pipeline.table("users").copies[0], homeless)
    assert sorted(found) == [(n, None) for n in range(0, 40, 4)]
    assert hbase.rows_read - before == 10


def test_an_overlay_follows_the_layout_and_reads_every_type(on_hive, hbase):
    values = {"boolean": "true", "tinyint": "-1", "bigint": "-9", "float": "0.1", "double": "1e-9"}
    values |= {"string": "é|", "date": "2026-01-05", "timestamp": "2026-01-05 09:00:00.000001"}
    columns = {"id": "int"} | {f"a_{type_}": type_ for type_ in values}
    on_hive.write("t.csv", ",".join(columns), ",".join(["1", *values.values()]), "2" + "," * 8)
    lookup = {"kind": "lookup", "source": {"files": "t.csv"}, "columns": columns, "key": ["id"]}
    copy = {"hbase": "hbase_default", "table": hbase.name(), "overlay": "live"}
    for encoding in ("text", "binary"):
        on_hive.define(t=lookup | {"publish": [copy | {"encoding": encoding}]})
        on_hive.run()
        with on_hive.warehouse() as hive:
            select = f"SELECT {', '.join(columns)} FROM {on_hive.pipeline.database}"
            assert list(hive.query(f"{select}.live").rows) == sorted(hive.query(f"{select}.t").rows)
