"""Crashes and rival writers. Each rule between steps is met at the moment that it guards."""

import signal
import time
from contextlib import suppress
from itertools import count

import pytest

from retally.clients.hive import HiveClient
from retally.errors import PipelineError, TransientError
from retally.tables import step
from tests.contract.tables import OPLOG_HEADER, at, orders, rollup, sales, write_sales
from tests.faults import Killed, before_first, intercepting, start_run
from tests.support import Project


def merges_into(table):
    return lambda sql: sql.startswith("MERGE") and f"`{table}__store` stored" in sql


def test_a_process_killed_during_a_commit_leaves_the_next_run_to_finish(project):
    project.define(orders=orders(), totals=rollup("orders"))
    project.write(
        "log/1.csv", OPLOG_HEADER, f"1,I,{at('06 00:00')},1,a,1", f"2,I,{at('06 00:00')},2,a,2"
    )
    for commits in (1, 2):
        with start_run(project) as process:
            seen = count(1)
            commit = ("MERGE INTO", 'INSERT INTO "orders')
            assert any(
                any(c in line for c in commit) and next(seen) == commits for line in process.stderr
            )
            time.sleep(0.5 if project.engine == "hive" else 0)  # For the statement to reach Hive.
            process.send_signal(signal.SIGKILL)
        project.write("log/2.csv", OPLOG_HEADER, f"3,D,{at('06 00:00')},1,,")
    project.run()

    assert project.rows("SELECT * FROM totals") == [(1, 2)]
    assert project.verify() == []
    assert not list(project.folder.glob("staging/**/*.parquet"))


@pytest.mark.service
def test_a_stale_commit_is_turned_away(on_hive, monkeypatch):
    on_hive.define(sales=sales(key=[]), totals=rollup())
    write_sales(on_hive, "1", (1, "06 09:00", "a", 1))
    for table in ("sales", "totals"):
        rival = before_first(
            merges_into(table), lambda table=table: on_hive.runner.refresh([table])
        )
        with intercepting(on_hive, monkeypatch, rival):
            on_hive.runner.refresh([table]).check()

    assert on_hive.rows("SELECT * FROM totals") == [(1, 1)]


@pytest.mark.service
def test_rows_that_arrive_during_a_recompute_are_not_folded_again(on_hive, monkeypatch):
    on_hive.define(sales=sales(key=[]), totals=rollup())
    write_sales(on_hive, "1", (1, "06 09:00", "a", 1))
    on_hive.runner.refresh(["sales"])
    write_sales(on_hive, "2", (2, "06 09:00", "a", 2))
    rival = before_first(
        lambda sql: "TEMPORARY TABLE" in sql, lambda: on_hive.runner.refresh(["sales"])
    )
    with intercepting(on_hive, monkeypatch, rival):
        on_hive.runner.refresh(["totals"]).check()
    on_hive.run()

    assert on_hive.rows("SELECT * FROM totals") == [(2, 3)]


@pytest.mark.service
def test_a_commit_whose_answer_is_lost_is_found_in_the_ledger(on_hive, monkeypatch):
    on_hive.define(sales=sales(key=[]))
    write_sales(on_hive, "1", (1, "06 09:00", "a", 1))

    def around(sql, run):
        run()
        if sql.startswith("MERGE"):
            raise TransientError("the connection was lost")

    with intercepting(on_hive, monkeypatch, around):
        assert on_hive.run().tables["sales"].loaded == 1
    assert on_hive.rows("SELECT count(*) FROM sales") == [(1,)]


@pytest.mark.service
def test_a_killed_commit_keeps_its_files_until_its_batch_number_is_taken(on_hive, monkeypatch):
    on_hive.define(sales=sales(key=[]))
    write_sales(on_hive, "1", (1, "06 09:00", "a", 1))

    def die():
        raise Killed

    with (
        intercepting(on_hive, monkeypatch, before_first(merges_into("sales"), die)),
        suppress(Killed),
    ):
        on_hive.run()
    assert len(list(on_hive.folder.glob("staging/**/*.parquet"))) == 1
    on_hive.run()
    assert not list(on_hive.folder.glob("staging/**/*.parquet"))


def _stacked(project, **more):
    totals = rollup("daily", measures={"total": "sum(total)"})
    project.define(**{"sales": sales(), "daily": rollup(every="1d"), "totals": totals} | more)


def test_a_follower_recomputes_when_its_input_was_made_again(embedded):
    _stacked(embedded)
    write_sales(embedded, "1", (1, "06 09:00", "a", 1), (2, "06 09:00", "b", 2))
    embedded.run()
    _stacked(embedded, daily=rollup(every="1d", by=["shop"], where="qty > 1"))
    embedded.run()

    assert embedded.rows("SELECT total FROM totals") == [(2,)]


def test_deltas_are_kept_for_a_follower_but_not_for_ever(project, monkeypatch):
    monkeypatch.setattr(step, "TIDY_EVERY", 2)
    monkeypatch.setattr(step, "MAX_KEPT_BATCHES", 1)
    _stacked(project)
    for number in range(4):
        write_sales(project, number, (number, "06 09:00", "a", 1))
        project.runner.refresh(["sales", "daily"] + ["totals"] * (number == 0)).check()
    with project.warehouse() as warehouse:
        ledger = warehouse.ledger(project.pipeline.table("daily").store)
    assert [batch.number for batch in ledger.batches] == [3, 4]
    project.run()

    assert project.rows("SELECT total FROM totals") == [(4,)]


def test_a_follower_that_was_out_of_the_file_catches_up(embedded):
    _stacked(embedded)
    write_sales(embedded, "1", (1, "06 09:00", "a", 1))
    embedded.run()
    embedded.define(sales=sales(), daily=rollup(every="1d"))
    write_sales(embedded, "2", (2, "06 09:00", "a", 2))
    embedded.run()
    _stacked(embedded)
    embedded.run()

    assert embedded.rows("SELECT total FROM totals") == [(3,)]


def test_a_table_of_a_later_format_is_refused(embedded):
    embedded.define(sales=sales())
    embedded.run()
    embedded.execute("""UPDATE sales__ledger SET _note = '{"format": 2}' WHERE _slot = 'head'""")

    with pytest.raises(PipelineError, match="upgrade"):
        embedded.run()


@pytest.mark.service
def test_a_run_with_nothing_new_only_reads_ledgers(on_hive, monkeypatch):
    on_hive.define(sales=sales(), totals=rollup())
    write_sales(on_hive, "1", (1, "06 09:00", "a", 1))
    on_hive.run()
    queries, query = [], HiveClient.query
    monkeypatch.setattr(
        HiveClient, "query", lambda self, sql: queries.append(sql) or query(self, sql)
    )
    with intercepting(on_hive, monkeypatch, lambda sql, _: pytest.fail(sql)):
        on_hive.run()

    with on_hive.warehouse() as warehouse:
        selects = [sql for sql in queries if not sql.startswith("SHOW")]
        plans = [str(list(warehouse.query(f"EXPLAIN {sql}").rows)) for sql in selects]
    assert len(plans) == 2
    assert all("Fetch Operator" in plan and "Map 1" not in plan for plan in plans)


@pytest.mark.service
def test_an_object_store_serves_as_source_and_as_staging(tmp_path):
    from retally.clients.stores import filesystem

    project = Project(tmp_path, "hive")
    url = f"s3://retally/{project.path.stem}"
    store, root = filesystem(url)
    store.pipe_file(f"{root}/in/1.csv", f"id,ts,shop,qty\n1,{at('06 09:00')},a,5\n".encode())
    project.settings["staging"] = f"{url}/staging"
    project.define(sales=sales(source={"files": f"{url}/in/*.csv"}))

    assert [project.run().tables["sales"].read for _ in range(2)] == [1, 0]
    assert project.rows("SELECT qty FROM sales") == [(5,)]
    store.invalidate_cache()
    assert store.find(f"{root}/staging") == []
    project.close()
