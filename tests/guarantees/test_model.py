"""Whatever happens to a pipeline, in any order, a run leaves it equal to a plain recompute."""

from contextlib import suppress
from itertools import count

import pytest

from tests.databases.conftest import Server
from tests.faults import Killed, before_first, intercepting
from tests.guarantees.world import World


def live(world, monkeypatch, rounds):
    def crash():
        statements, last = count(), world.random.randrange(200)

        def die():
            raise Killed

        around = before_first(lambda _: next(statements) == last, die)
        with intercepting(world.project, monkeypatch, around), suppress(Killed):
            world.run()

    happenings = [world.arrive] * 8 + [world.redefine, world.refresh_some, crash] * 2
    for _ in range(rounds):
        for happening in world.random.choices([*happenings, world.toggle_bad_file], k=8):
            happening()
        world.run()
        if world.random.random() < 0.4:
            world.rebuild()
            world.run()
        world.check()


def test_on_duckdb(embedded, monkeypatch, seed):
    live(World(embedded, seed), monkeypatch, rounds=6)


@pytest.mark.long
@pytest.mark.service
def test_on_hive(on_hive, monkeypatch):
    live(World(on_hive, seed=0), monkeypatch, rounds=2)


@pytest.mark.service
def test_with_published_copies(embedded, monkeypatch, seed):
    """`verify` compares each copy with its table, which the model has vouched for."""
    name = embedded.path.stem
    servers = [Server("mysql_default"), Server("postgres_default")]
    for server in servers:
        server.run("CREATE SCHEMA {s}")

    def copies(table):
        by_row = [{"hbase": "hbase_default", "table": f"{name}_{table}"}]
        if table == "orders":
            by_row.append({"phoenix": "phoenix_default", "table": f"{name}_phoenix"})
        return [*by_row, *(server.place(table) for server in servers)]

    live(World(embedded, seed, copies), monkeypatch, rounds=3)

    for server in servers:
        copied = server.run("SELECT id, shop, qty FROM {s}.orders ORDER BY id")
        assert list(map(tuple, copied)) == embedded.rows("SELECT * FROM orders ORDER BY id")
