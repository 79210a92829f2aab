"""Copies in Phoenix."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from retally.errors import DataError, PipelineError, TransientError
from retally.pipeline.buckets import utcnow
from retally.publish.attempts import STALL_LIMIT
from retally.publish.phoenix import PhoenixPublisher
from tests.support import long_on_hive

pytestmark = pytest.mark.service


class Log:
    """A changes table `t` that is published. Each call of `apply` is one run."""

    def __init__(self, project, table, columns, key=("id",), **target):
        self.project, self.table, self.key, self._count = project, table, list(key), 0
        self.define(columns, **target)

    def define(self, columns, **target):
        self.columns = columns
        self.project.define(
            t={
                "kind": "changes",
                "source": {"files": "log/*.csv"},
                "columns": columns,
                "key": self.key,
                "publish": [{"phoenix": "phoenix_default", "table": self.table, **target}],
            }
        )

    def load(self, *operations):
        lines = [f"{self._count + n},2026-01-05 09:00:00,{op}" for n, op in enumerate(operations)]
        self._count += len(lines)
        header = ",".join(["row_id,op_timestamp,op", *self.columns])
        self.project.write(f"log/{self._count:04}.csv", header, *lines)
        self.project.runner.refresh(["t"]).check()

    def publish(self, **options):
        self.project.runner.publish("t", **options).check()

    def apply(self, *operations):
        self.load(*operations)
        self.publish()


def hits(project, **tables):
    source = {"files": "hits/*.csv"}
    columns = {"id": "int", "ts": "timestamp", "tag": "string", "geo": "int", "v": "int"}
    events = {"kind": "events", "source": source, "columns": columns, "time": "ts", "key": ["id"]}
    project.define(**tables | {"hits": events | tables.get("hits", {})})


@long_on_hive
def test_every_type_is_written_updated_and_deleted(project, phoenix):
    columns = {"id": "bigint", "at": "timestamp", "b": "boolean", "f": "float", "x": "double"}
    columns |= {"n": "decimal(38,6)", "s": "string", "d": "date"}
    log = Log(project, phoenix.name(), columns, key=["id", "at"], salt=2)
    exact, early, big = "2026-01-05 09:00:00.000123", "1969-12-31 23:59:58.5", "9" * 32 + ".000001"
    full = f"true,-1.5,0.1,{big},it's \\ ?,1500-01-02"
    log.apply(f"I,1,{exact},{full}", f"I,2,{early},{full}", f"I,3,{exact},{full}")
    log.apply(f"U,1,{exact},,,,,,", f"I,4,{early},,,,,,")
    log.apply(f"D,3,{exact},,,,,,", f"D,4,{early},,,,,,", f"D,5,{early},,,,,,")
    assert phoenix.fetch(
        f'SELECT id, CAST("AT" AS DECIMAL), b, f, x, n, s, d FROM {log.table} ORDER BY id'
    ) == [
        (1, Decimal("1767603600000.123"), *[None] * 6),
        (2, -1500, True, -1.5, 0.1, Decimal(big), "it's \\ ?", date(1500, 1, 2)),
    ]
    salt = "SELECT max(SALT_BUCKETS) FROM SYSTEM.CATALOG WHERE TABLE_NAME = ?"
    assert phoenix.fetch(salt, [log.table]) == [(2,)]
    assert project.verify() == []


def test_null_and_empty_text_are_different_keys(embedded, phoenix):
    table = phoenix.name()
    publish = [{"phoenix": "phoenix_default", "table": table}]
    groups = {"kind": "rollup", "from": "t", "by": ["tag", "geo"], "measures": {"n": "count(*)"}}
    log = Log(embedded, table, {"id": "int", "tag": "string", "geo": "int"})
    changes = {"kind": "changes", "source": {"files": "log/*.csv"}, "columns": log.columns}
    embedded.define(t=changes | {"key": ["id"]}, groups=groups | {"publish": publish})

    def copy():
        embedded.run()
        assert embedded.verify() == []
        return set(phoenix.fetch(f'SELECT tag, "_EMPTY", geo, n FROM {table}'))

    log.load("I,1,,", 'I,2,"",', 'I,3,"",', "I,4,,0", "I,5,-,")
    rest = {(None, None, 0, 1), ("-", None, None, 1)}
    assert copy() == {(None, None, None, 1), (None, "TAG", None, 2), *rest}
    log.load("D,1,,")
    assert copy() == {(None, "TAG", None, 2), *rest}
    # Existing copies are keyed by this recipe: the MD5 of ",2D,-".
    digest = phoenix.fetch(f"SELECT \"_KEY\" FROM {table} WHERE tag = '-'")
    assert digest == [("2cb67fb5dfe3f95c6381e2e4c198f626",)]


def test_tampering_is_found_and_mended_and_a_new_column_is_added(embedded, phoenix):
    log = Log(embedded, phoenix.name(), {"id": "int", "v": "int"})
    log.apply("I,1,1", "I,2,2", "I,3,3")
    phoenix.execute(f"UPSERT INTO {log.table} (id, v) VALUES (1, 99)")
    phoenix.execute(f"DELETE FROM {log.table} WHERE id = 2")
    [finding] = embedded.verify()
    assert finding.rows == ((1, 1, "missing"), (1, 99, "in the copy"), (2, 2, "missing"))
    log.publish(everything=True)
    assert embedded.verify() == []

    phoenix.execute(f"DELETE FROM {log.table}")
    log.publish()
    log.define({"id": "int", "v": "bigint", "s": "string"})
    log.apply('U,3,4,""')
    assert phoenix.fetch(f"SELECT id, v FROM {log.table}") == [(1, 1), (2, 2), (3, 4)]
    assert embedded.verify() == []
    with pytest.raises(DataError, match="a INTEGER in Phoenix, cannot hold '3000000000'"):
        log.apply("U,3,3000000000,")
    log.define(log.columns, salt=4)
    with pytest.raises(PipelineError, match="no salt buckets, not 4"):
        log.publish()


@pytest.fixture(scope="module")
def _theirs(phoenix):
    return phoenix.create(
        "(id VARCHAR PRIMARY KEY, v DECIMAL(4,1), c CHAR(2), d DATE, x FLOAT, theirs INTEGER)"
    )


@pytest.fixture
def theirs(phoenix, _theirs):
    phoenix.execute(f"DELETE FROM {_theirs}")
    phoenix.upsert(_theirs, ("other", 7, None, None, None, 7), ("a", 0, None, None, None, 8))
    return _theirs


def test_an_adopted_table_keeps_the_rows_and_columns_of_others(embedded, phoenix, theirs):
    log = Log(embedded, theirs, {"id": "string", "v": "int"})
    with pytest.raises(DataError, match="adopt: true"):
        log.apply("I,a,1", "I,b,2", "I,c,3")
    log.define(log.columns, adopt=True)
    log.publish()
    log.load("D,b,")
    log.publish(everything=True)
    found = phoenix.fetch(f"SELECT id, v, theirs FROM {theirs}")
    assert found == [("a", 1, 8), ("c", 3, None), ("other", 7, 7)]
    assert embedded.verify() == []


def test_an_adopted_table_must_have_the_same_key(embedded, theirs):
    log = Log(embedded, theirs, {"id": "string", "v": "int"}, key=["id", "v"], adopt=True)
    with pytest.raises(PipelineError, match=r"has the key \(ID\), not \(id, v\)"):
        log.apply("I,a,1")


@pytest.mark.parametrize(
    ("column", "type_", "row", "reason"),
    [
        ("v", "decimal(6,2)", "a,1.25", "too many digits"),
        ("v", "int", "a,1000", "too many digits"),
        ("x", "double", "a,0.1", "too many digits"),
        ("c", "string", 'a,""', "store it as NULL"),
        ("c", "string", 'a,"a "', "drops spaces"),
        ("c", "string", "a,abc", "too long"),
        ("c", "string", '"",a', "store it as NULL"),
        ("d", "timestamp", "a,2026-01-05 09:00:00.000001", "cut it to milliseconds"),
    ],
)
def test_a_value_that_phoenix_would_change_is_refused(
    embedded, phoenix, theirs, column, type_, row, reason
):
    log = Log(embedded, theirs, {"id": "string", column: type_}, adopt=True)
    with pytest.raises(DataError, match=reason):
        log.apply("I,fits,", f"I,{row}")
    assert phoenix.fetch(f"SELECT id FROM {theirs}") == [("a",), ("other",)]


def test_row_timestamp_follows_updates_and_never_hides_a_row_in_silence(embedded, phoenix):
    table = phoenix.name()
    target = {"phoenix": "phoenix_default", "table": table, "salt": 2, "row_timestamp": True}
    hourly = {"kind": "rollup", "from": "hits", "every": "1h", "by": ["tag", "geo"]}
    hourly |= {"measures": {"v": "nullif(sum(v), 2)"}, "publish": [target]}
    hits(embedded, hourly=hourly)
    for id_, expected in enumerate([1, None, 3]):
        embedded.write(f"hits/{id_}.csv", "id,ts,tag,geo,v", f"{id_},2026-01-05 09:3{id_}:00,,,1")
        embedded.run()
        assert phoenix.fetch(f"SELECT ts, v FROM {table}") == [(datetime(2026, 1, 5, 9), expected)]
    assert "ROW TIMESTAMP" in str(phoenix.fetch(f"EXPLAIN SELECT * FROM {table}"))
    hits(embedded, hourly=hourly | {"where": "v > 1"})
    embedded.run()
    assert phoenix.fetch(f"SELECT ts FROM {table}") == []
    hits(embedded, hourly=hourly)
    with pytest.raises(DataError, match="hides a row that was once deleted"):
        embedded.run()


def test_keep_removes_old_events_from_the_copy(embedded, phoenix):
    table = phoenix.name()
    target = {"phoenix": "phoenix_default", "table": table, "row_timestamp": True}
    hits(embedded, hits={"keep": "2d", "publish": [target]})
    for day in (1, 9):
        embedded.write(
            f"hits/{day}.csv", "id,ts,tag,geo,v", f"{day},2026-01-0{day} 9:00:00.000001,,,"
        )
        embedded.run()
        assert phoenix.fetch(f"SELECT id FROM {table}") == [(day,)]
    assert embedded.rows("SELECT id FROM hits") == [(9,)]
    assert embedded.verify() == []


class TestAStalledAttempt:
    """An attempt reads `old` and stalls. The row then becomes `new`, which another one sends."""

    @pytest.fixture
    def log(self, embedded, phoenix, theirs):
        log = Log(embedded, theirs, {"id": "string", "v": "int"}, adopt=True)
        log.apply("I,a,1")
        log.load("U,a,2", "I,b,2")
        log.copy = lambda: phoenix.fetch(f"SELECT id, v FROM {theirs} WHERE id < 'o'")
        return log

    @pytest.fixture
    def sends(self, monkeypatch):
        """Each function in this list stands in for one call of `send`, which it is given."""
        scripts, send = [], PhoenixPublisher.send

        def scripted(publisher, shipment):
            script = scripts.pop(0) if scripts else lambda write: write()
            script(lambda: send(publisher, shipment))

        monkeypatch.setattr(PhoenixPublisher, "send", scripted)
        return scripts

    def test_that_lands_last_mends_its_own_harm(self, log, sends):
        def stall(write):
            log.apply("U,a,3", "D,b,")
            write()
            assert log.copy() == [("a", 2), ("b", 2)]

        sends.append(stall)
        log.publish()
        assert log.copy() == [("a", 3)]

    @pytest.mark.parametrize("taken_for_dead", [False, True])
    def test_that_lands_and_fails_is_mended_by_the_next_run(
        self, log, sends, monkeypatch, taken_for_dead
    ):
        def stall(write):
            with monkeypatch.context() as patch:
                hours_later = utcnow() + STALL_LIMIT * taken_for_dead + timedelta(seconds=1)
                patch.setattr("retally.publish.shipping.utcnow", lambda: hours_later)
                log.apply("U,a,3", "D,b,")
            write()
            raise TransientError("no answer")

        sends.append(stall)
        with pytest.raises(TransientError):
            log.publish()
        assert log.copy() == [("a", 2), ("b", 2)]
        log.publish()
        assert log.copy() == [("a", 3)]
