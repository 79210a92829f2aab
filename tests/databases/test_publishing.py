import json
import os
from collections import Counter
from decimal import Decimal

import pytest

from retally.clients.connections import from_environment
from retally.errors import DataError, ServiceError, TransientError
from retally.polled.sql_table import SqlTable
from retally.publish import sql_rows
from retally.publish.shipping import Shipper
from retally.publish.sql import SqlPublisher

pytestmark = pytest.mark.service

EVENTS = {
    "kind": "events",
    "source": {"files": "in/*.jsonl", "on_change": "replace"},
    "columns": {"ts": "timestamp", "tenant": "string", "n": "bigint"},
    "time": "ts",
}
TOTALS = {"kind": "rollup", "from": "events", "by": ["tenant"], "measures": {"total": "sum(n)"}}


def define(project, target, **changes):
    project.define(events=EVENTS, totals=TOTALS | {"publish": [target]} | changes)


def deliver(project, name, *rows, day="2026-01-05"):
    lines = (json.dumps({"ts": f"{day} 09:00:00", "tenant": t, "n": n}) for t, n in rows)
    project.write(f"in/{name}.jsonl", *lines)


def totals(server, table="totals"):
    rows = server.run(f"SELECT tenant, total FROM {{s}}.{table}")
    assert len(dict(rows)) == len(rows)
    return dict(rows)


def sent(outcome):
    [report] = outcome.copies.values()
    return report.added, report.removed


@pytest.fixture
def published(embedded, server):
    define(embedded, server.place("totals"))
    deliver(embedded, "a", ("a", 1), ("b", 2))
    embedded.run()
    return embedded


def before_each_statement(monkeypatch, hook):
    """Calls `hook` with the name of each statement that publishing is about to run."""
    run = SqlTable.run

    def watched(table, template, /, **parameters):
        hook(template)
        return run(table, template, **parameters)

    monkeypatch.setattr(SqlTable, "run", watched)


def test_only_changes_are_sent_with_deletes_and_null_groups(embedded, server):
    define(embedded, server.place("totals"))
    embedded.run()
    assert totals(server) == {}
    deliver(embedded, "a", ("same", 1), ("up", 2), ("gone", 3), (None, 4))
    embedded.run()
    assert totals(server) == {"same": 1, "up": 2, "gone": 3, None: 4}
    deliver(embedded, "a", ("same", 1), ("up", 5), (None, 6), ("new", 7))
    assert sent(embedded.run()) == (3, 3)
    assert totals(server) == {"same": 1, "up": 5, None: 6, "new": 7}
    assert sent(embedded.run()) == (0, 0)
    deliver(embedded, "a", ("same", 1))
    embedded.run()
    assert totals(server) == {"same": 1}
    assert embedded.verify() == []


def test_keys_that_look_alike_stay_apart(embedded, server):
    long = "x" * 70_000
    tenants = ["a", "A", "a ", "á", "", " ", "-", "NULL", None, "😀", "😁", long, long + "y"]
    tenants += ["it's", "\\", "\\'); DROP TABLE totals; --", '"%s" %(a)s {{ x }} $1', "a\nb\x1a"]
    define(embedded, server.place("totals"))
    deliver(embedded, "a", *((tenant, n) for n, tenant in enumerate(tenants)))
    embedded.run()
    assert totals(server) == {tenant: n for n, tenant in enumerate(tenants)}
    assert server.run("SELECT total FROM {s}.totals WHERE tenant = 'a'") == [(0,)]
    deliver(embedded, "a", *((tenant, 1) for tenant in tenants[::2]))
    embedded.run()
    assert totals(server) == dict.fromkeys(tenants[::2], 1)
    assert embedded.verify() == []


def test_every_type_arrives_exactly(embedded, server):
    nines = "9" * 28 + "." + "9" * 10
    values = {
        "boolean": [True, False, None],
        "tinyint": [-128, 127, None],
        "smallint": [-32768, 32767, None],
        "int": [-(2**31), 2**31 - 1, None],
        "bigint": [-(2**63), 2**63 - 1, None],
        "float": [3.4028235e38, 1.2345678, 1e-45],
        "double": [1.7976931348623157e308, 0.1 + 0.2, 5e-324],
        "decimal(38,10)": [Decimal(nines), Decimal("-0.0000000001"), None],
        "date": ["0001-01-01", "9999-12-31", None],
        "timestamp": ["0001-01-01 00:00:00.000001", "9999-12-31 23:59:59.999999", None],
    }
    columns = {"order": "int"} | {f"c{n}": type_ for n, type_ in enumerate(values)}
    rows = list(zip(range(3), *values.values(), strict=True))
    table = {"kind": "lookup", "source": {"files": "t.jsonl"}, "columns": columns}
    embedded.define(t=table | {"key": ["order"], "publish": [server.place("t")]})
    embedded.write(
        "t.jsonl", *(json.dumps(dict(zip(columns, r, strict=True)), default=str) for r in rows)
    )
    embedded.run()
    found = server.run('SELECT * FROM {s}.t ORDER BY "order"')
    assert [row[:-1] if server.is_postgres else row for row in found] == rows
    assert embedded.verify() == []


def test_nul_is_kept_by_mysql_and_refused_for_postgres(published, server):
    deliver(published, "b", ("a\0b", 3))
    if server.is_postgres:
        with pytest.raises(DataError, match="column tenant has a NUL"):
            published.run()
    else:
        published.run()
        assert totals(server)["a\0b"] == 3


def test_a_total_without_groups_is_one_row(embedded, server):
    define(embedded, server.place("totals"), by=[])
    for name in "ab":
        deliver(embedded, name, (name, 2))
        embedded.run()
    assert server.run("SELECT total FROM {s}.totals") == [(4,)]


def test_events_without_a_key_keep_their_repeats(embedded, server):
    embedded.define(events=EVENTS | {"publish": [server.place("events")]})
    deliver(embedded, "a", ("a", 1), ("a", 1), ("a", 1))
    embedded.run()
    deliver(embedded, "a", ("a", 1), ("a", 1), ("b", 1))
    embedded.run()
    assert Counter(server.run("SELECT tenant FROM {s}.events")) == {("a",): 2, ("b",): 1}
    assert embedded.verify() == []


def test_rows_that_keep_drops_leave_the_copy(embedded, server):
    embedded.define(events=EVENTS | {"keep": "7d", "publish": [server.place("events")]})
    deliver(embedded, "a", ("old", 1))
    embedded.run()
    deliver(embedded, "b", ("new", 1), day="2026-03-01")
    embedded.run()
    assert server.run("SELECT tenant FROM {s}.events") == [("new",)]
    assert embedded.rows("SELECT tenant FROM events") == [("new",)]
    assert embedded.verify() == []


def test_adjustments_are_published_beside_closed_rows(embedded, server):
    both = [server.place("totals"), server.place("late", of="adjustments")]
    define(embedded, None, every="1mo", close_after="1d", publish=both)
    deliver(embedded, "a", ("a", 10))
    deliver(embedded, "b", ("b", 1), day="2026-02-10")
    embedded.run()
    for name, n in [("c", 2), ("d", 3)]:
        deliver(embedded, name, ("a", n))
        embedded.run()
    assert totals(server) == {"a": 10, "b": 1}
    assert server.run("SELECT tenant, total FROM {s}.late ORDER BY booked_at") == [
        ("a", 2),
        ("a", 3),
    ]
    assert embedded.verify() == []


def test_a_stalled_publisher_does_not_land_last(published, server, monkeypatch):
    send = SqlPublisher.send

    def overtaken(publisher, shipment):
        monkeypatch.setattr(SqlPublisher, "send", send)
        deliver(published, "b", ("a", 100))
        published.run()
        send(publisher, shipment)

    deliver(published, "b", ("a", 10), ("stale", 1))
    monkeypatch.setattr(SqlPublisher, "send", overtaken)
    published.run()
    assert totals(server) == {"a": 101, "b": 2}
    assert published.verify() == []


def test_one_that_stalls_in_its_transaction_keeps_others_out(published, server, monkeypatch):
    variable, failures = f"AIRFLOW_CONN_{server.id.upper()}", []
    monkeypatch.setenv(variable, os.environ[variable] + "?lock_timeout=1")

    def overtake(statement):
        if statement == "record_progress" and not failures:
            failures.append(None)
            deliver(published, "b", ("a", 100))
            failures[:] = published.run(check=False).failures

    deliver(published, "b", ("a", 10))
    before_each_statement(monkeypatch, overtake)
    published.run()
    assert [type(failure) for failure in failures] == [TransientError]
    assert totals(server) == {"a": 11, "b": 2}
    published.run()
    assert totals(server) == {"a": 101, "b": 2}


@pytest.mark.parametrize("changes", [{}, {"measures": {"total": "sum(n) / 1", "n": "count(*)"}}])
def test_a_run_that_dies_half_way_shows_nothing(published, server, monkeypatch, changes):
    monkeypatch.setattr(sql_rows, "STATEMENT_CHARACTERS", 1)
    before = server.run("SELECT * FROM {s}.totals ORDER BY tenant")
    define(published, server.place("totals"), **changes)
    deliver(published, "a", ("a", 5), ("c", 6))
    deaths = ["record_progress", *["swap_tables"] * bool(changes and not server.is_postgres)]

    def die(statement):
        if deaths[:1] == [statement]:
            raise TransientError(deaths.pop(0))

    before_each_statement(monkeypatch, die)
    published.runner.refresh(["events", "totals"]).check()
    for _ in list(deaths):
        assert published.runner.publish("totals").failures
        assert server.run("SELECT * FROM {s}.totals ORDER BY tenant") == before
    published.runner.publish("totals").check()
    assert totals(server) == {"a": 5, "c": 6}


def test_a_run_that_dies_after_its_commit_loses_no_delete(published, server, monkeypatch):
    def die(*_):
        raise TransientError("killed")

    deliver(published, "b", ("brief", 1))
    with monkeypatch.context() as patch:
        patch.setattr(Shipper, "_record", die)
        assert published.run(check=False).failures
    assert "brief" in totals(server)
    deliver(published, "b", ("a", 1))
    published.run()
    assert totals(server) == {"a": 2, "b": 2}


def test_a_new_layout_keeps_what_others_added(published, server):
    server.run(
        "ALTER TABLE {s}.totals ADD note varchar(20)",
        "CREATE INDEX by_note ON {s}.totals (note)",
        "UPDATE {s}.totals SET note = 'paid' WHERE tenant = 'a'",
        "CREATE VIEW {s}.report AS SELECT tenant, note FROM {s}.totals",
    )
    define(published, server.place("totals"), measures={"mean": "avg(n)"})
    published.run()
    assert dict(server.run("SELECT tenant, mean FROM {s}.totals")) == {"a": 1.0, "b": 2.0}
    assert dict(server.run("SELECT * FROM {s}.report")) == {"a": "paid", "b": None}
    server.run(
        "DROP INDEX {s}.by_note" if server.is_postgres else "DROP INDEX by_note ON {s}.totals"
    )
    with pytest.raises(ServiceError, match="total"):
        totals(server)
    define(published, server.place("totals"), by=["n", "tenant"])
    published.run()
    assert totals(server) == {"a": 1, "b": 2}
    assert server.run("SELECT count(*) FROM {s}.retally_copies") == [(1,)]
    assert published.verify() == []


@pytest.mark.parametrize(
    "damage",
    ["DROP TABLE {s}.totals", "TRUNCATE {s}.totals", "ALTER TABLE {s}.totals DROP COLUMN total"],
)
def test_a_copy_that_was_lost_is_sent_again(published, server, damage):
    server.run(damage)
    assert len(published.verify()) == 1
    published.run()
    assert totals(server) == {"a": 1, "b": 2}


def test_verify_shows_tampering_and_a_resend_mends_it(published, server):
    server.run(
        "UPDATE {s}.totals SET total = 9 WHERE tenant = 'a'",
        "DELETE FROM {s}.totals WHERE tenant = 'b'",
    )
    [finding] = published.verify()
    assert finding.rows == (("a", 1, "missing"), ("a", 9, "in the copy"), ("b", 2, "missing"))
    published.runner.publish("totals", everything=True).check()
    assert published.verify() == []


def test_a_table_that_took_a_copys_place_is_left_alone(published, server):
    server.run(
        "DROP TABLE {s}.totals",
        "CREATE TABLE {s}.totals (tenant varchar(9), total bigint)",
        "INSERT INTO {s}.totals VALUES ('a', 7)",
    )
    with pytest.raises(ServiceError, match=r"not made by Retally.*adopt"):
        published.run()
    assert server.run("SELECT * FROM {s}.totals") == [("a", 7)]


def test_another_pipelines_copy_is_refused(published, server):
    published.path = published.path.with_name("other.yaml")
    define(published, server.place("totals", adopt=True))
    with pytest.raises(ServiceError, match="is the copy of p_"):
        published.run()
    server.run("DELETE FROM {s}.retally_copies")
    deliver(published, "a", ("c", 3))
    published.run()
    assert totals(server) == {"c": 3}


def test_adopting_touches_only_rows_with_retallys_keys(embedded, server):
    server.run(
        "CREATE TABLE {s}.totals (tenant varchar(9), total decimal(20,0), note varchar(9))",
        "INSERT INTO {s}.totals VALUES ('a', 7, 'mine'), (NULL, 7, '')",
        "INSERT INTO {s}.totals VALUES ('B', 7, ''), ('c ', 7, '')",
    )
    define(embedded, server.place("totals", adopt=True))
    deliver(embedded, "a", ("a", 1), ("b", 2), ("c", 3), (None, 4))
    embedded.run()
    assert totals(server) == {"a": 1, "b": 2, "c": 3, None: 4, "B": 7, "c ": 7}
    server.run("INSERT INTO {s}.totals VALUES ('later', 7, '')")
    deliver(embedded, "a", ("a", 5))
    embedded.runner.refresh(["events", "totals"]).check()
    embedded.runner.publish("totals", everything=True).check()
    assert totals(server) == {"a": 5, "B": 7, "c ": 7, "later": 7}
    assert server.run("SELECT note FROM {s}.totals WHERE tenant = 'a'") == [("mine",)]
    assert embedded.verify() == []


def test_others_go_on_writing_to_an_adopted_table_during_a_refresh(embedded, server, monkeypatch):
    variable = f"AIRFLOW_CONN_{server.id.upper()}"
    monkeypatch.setenv(variable, os.environ[variable] + "?lock_timeout=1")
    server.run(
        "CREATE TABLE {s}.totals (tenant varchar(9), total bigint)",
        "INSERT INTO {s}.totals VALUES ('theirs', 0)",
    )
    define(embedded, server.place("totals", adopt=True))
    embedded.run()

    def write(statement):
        if statement == "record_progress":
            server.run("INSERT INTO {s}.totals VALUES ('new', 7)")

    deliver(embedded, "a", ("a", 1))
    before_each_statement(monkeypatch, write)
    embedded.run()
    assert totals(server) == {"a": 1, "theirs": 0, "new": 7}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("tenant varchar(9)", "add total"),
        ("tenant varchar(9), total decimal(9,1)", r"round or cut values: widen its total \(double"),
        ("tenant varchar(1), total double precision", "too long"),
    ],
)
def test_an_adopted_table_that_cannot_hold_the_rows_gets_none(embedded, server, columns, message):
    server.run(f"CREATE TABLE {{s}}.totals ({columns})")
    define(embedded, server.place("totals", adopt=True), measures={"total": "sum(n) / 4"})
    deliver(embedded, "a", ("ab", 1))
    with pytest.raises((ServiceError, DataError), match=message):
        embedded.run()
    assert server.run("SELECT * FROM {s}.totals") == []


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("(tenant varchar(9) PRIMARY KEY, total bigint)", "Duplicate entry"),
        ("(tenant varchar(9), total bigint) ENGINE = MyISAM", "use InnoDB"),
    ],
)
def test_mysql_tables_that_would_merge_keys_or_show_halves(embedded, mysql, table, message):
    mysql.run(f"CREATE TABLE {{s}}.totals {table}", "INSERT INTO {s}.totals VALUES ('A', 7)")
    define(embedded, mysql.place("totals", adopt=True))
    deliver(embedded, "a", ("a", 1))
    with pytest.raises(ServiceError, match=message):
        embedded.run()
    assert totals(mysql) == {"A": 7}


def test_an_outage_fails_only_the_copy(published, server, monkeypatch, closed_port):
    deliver(published, "a", ("a", 5))
    with monkeypatch.context() as patch:
        kind = from_environment(server.id).type
        patch.setenv(
            f"AIRFLOW_CONN_{server.id.upper()}", f"{kind}://u:hush@127.0.0.1:{closed_port}"
        )
        with pytest.raises(TransientError, match=server.id) as failure:
            published.run()
    assert "hush" not in str(failure.value)
    assert published.rows("SELECT tenant, total FROM totals") == [("a", 5)]
    assert totals(server) == {"a": 1, "b": 2}
    deliver(published, "b", ("c", 1))
    published.run()
    assert totals(server) == {"a": 5, "c": 1}
