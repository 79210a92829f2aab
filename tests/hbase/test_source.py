"""HBase as the source of a changes table, and of a lookup."""

import time

import pytest

from retally.errors import DataError, PipelineError
from retally.publish.hbase_read import Selection, read_source
from tests.support import long_on_hive

pytestmark = pytest.mark.service

COLUMNS = {"id": "int", "name": "string", "age": "int"}


def define(project, table, columns=COLUMNS, kind="changes", key=("id",), **options):
    source = {"hbase": "hbase_default", "table": table} | options
    project.define(users={"kind": kind, "source": source, "columns": columns, "key": list(key)})


def users(project):
    return project.rows("SELECT * FROM users ORDER BY 1")


@long_on_hive
def test_polls_take_new_cells_and_the_sweep_finds_the_rest(project, hbase):
    table, long_ago = hbase.table(), 1_000_000_000_000
    for key in "1234":
        hbase.put(table, key, long_ago, name=f"user {key}", Age="30", note="")
    define(project, table)
    assert project.run().tables["users"].ignored == ["cf1:note"]

    hbase.put(table, "1", Age="31")
    hbase.delete(table, "2")
    hbase.delete(table, "3", "cf1:Age")
    hbase.put(table, "5", long_ago, name="back-dated")
    project.run()
    assert users(project) == [(1, "user 1", 31), *((n, f"user {n}", 30) for n in (2, 3, 4))]

    define(project, table, sweep="0")
    project.run()
    swept = [(1, "user 1", 31), (3, "user 3", None), (4, "user 4", 30), (5, "back-dated", None)]
    assert users(project) == swept
    operations = "SELECT id, op FROM users_log WHERE op_rank > 1 ORDER BY id"
    assert project.rows(operations) == [(1, "update"), (2, "delete"), (3, "update")]


def test_a_row_comes_back_whatever_its_cell_time(embedded, hbase):
    define(embedded, table := hbase.table(), sweep="0")
    hbase.put(table, "1", 10, name="first")
    hbase.put(table, "2", time.time_ns(), name="in nanoseconds")
    embedded.run()
    with hbase.writer(table, timestamp=11) as writer:
        writer.delete("1")
    embedded.run()
    assert [row[0] for row in users(embedded)] == [2]
    hbase.put(table, "1", 12, name="again")
    embedded.run()
    embedded.run()
    assert users(embedded) == [(1, "again", None), (2, "in nanoseconds", None)]
    assert embedded.rows("SELECT count(*) FROM users_log") == [(4,)]
    assert embedded.verify() == []


def test_rows_that_the_source_only_forgot_stay(embedded, hbase):
    define(embedded, table := hbase.table(), sweep="0", retains="30d")
    hbase.put(table, "1", 10, name="expired")
    hbase.put(table, "2", name="deleted")
    embedded.run()
    for key in "12":
        hbase.delete(table, key)
    embedded.run()
    assert users(embedded) == [(1, "expired", None)]


def test_a_bad_cell_holds_the_poll_and_deletes_nothing(embedded, hbase):
    define(embedded, table := hbase.table(), sweep="0")
    hbase.put(table, "1", age="30")
    embedded.run()
    hbase.put(table, "1", age="old")
    with pytest.raises(DataError, match=r"age.*'old'"):
        embedded.run()
    assert users(embedded) == [(1, None, 30)]
    define(embedded, table, family="cf2")
    with pytest.raises(PipelineError, match="unknown family 'cf2'"):
        embedded.run()


def test_a_lookup_reads_binary_cells_and_the_row_key(embedded, hbase):
    table = hbase.table("cf1", "more")
    with hbase.writer(table) as writer:
        writer.put("a|b", {"cf1:n": b"\0\0\1\0", "more:op": "x"})
        writer.put("c", {"more:op": "y"})
    columns = {
        "id": {"type": "string", "from": ":key"},
        "n": "int",
        "what": {"type": "string", "from": "more:op"},
    }
    define(embedded, table, columns, "lookup", encoding="binary")
    embedded.run()
    assert users(embedded) == [("a|b", 256, "x"), ("c", None, "y")]

    def read(**equal):
        before = hbase.rows_read
        rows = read_source(hbase, embedded.pipeline.table("users"), Selection(["what"], equal))
        return list(rows), hbase.rows_read - before

    assert read(id="c") == ([("y",)], 1)
    assert read(n=256) == ([("x",)], 2)
