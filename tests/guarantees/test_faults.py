"""Real processes that are killed, run out of disk or race each other lose and double nothing."""

import fcntl
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pytest

from tests.contract.tables import OPLOG_HEADER, at, orders, rollup, sales, write_sales
from tests.faults import Killed, intercepting, start_run
from tests.guarantees.world import World
from tests.support import long_on_hive

CTL = Path(__file__).parents[2] / "services" / "ctl"
_LOGGED = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d+ ")


def test_kills_at_random_moments(embedded, effort):
    world, kills = World(embedded, seed=1), 0
    while kills < 5 * effort:
        world.arrive()
        world.arrive()
        with start_run(embedded) as process:
            statements = filter(_LOGGED.match, process.stderr)
            list(islice(statements, world.random.randrange(1, 120)))
            time.sleep(world.random.uniform(0, 0.01))
            process.kill()
        kills += process.returncode < 0
        if kills % 5 == 0:
            world.run()
            world.check()


def test_runs_at_once_on_duckdb(embedded, effort):
    world = World(embedded, seed=2)
    for number in range(effort):
        _race(embedded, runs=4 - number % 3)
        world.check()
        for _ in range(6):
            world.arrive()


@pytest.mark.service
def test_runs_at_once_on_hive(on_hive, effort):
    on_hive.define(sales=sales(key=[]), totals=rollup(by=["shop"]))
    rounds = {"first runs": 2, "later runs": 2 if effort == 1 else 4}
    for name, runs in rounds.items():
        write_sales(on_hive, name, (1, "06 09:00", "a", 1), (2, "07 09:00", name, 2))
        _race(on_hive, runs)

    assert on_hive.rows("SELECT total FROM totals ORDER BY shop") == [(2,), (2,), (2,)]
    assert on_hive.verify() == []


def test_locks_work_as_nfs_gives_them(embedded, monkeypatch):
    monkeypatch.setattr("fcntl.flock", fcntl.lockf)
    embedded.define(sales=sales())
    write_sales(embedded, "1", (1, "06 09:00", "a", 1))
    embedded.run()
    assert embedded.rows("SELECT id FROM sales") == [(1,)]


def _race(project, runs):
    processes = [start_run(project) for _ in range(runs)]
    with ThreadPoolExecutor(runs) as pool:
        logs = list(pool.map(lambda process: process.communicate()[1][-2000:], processes))
    assert [process.returncode for process in processes] == [0] * runs, logs


@long_on_hive
def test_a_death_after_every_statement(project, monkeypatch):
    """Each run dies after the first statement that none has died after, until one gets through."""
    project.define(
        sales=sales(keep="2d"),
        bills=rollup(every="1d", close_after="1h"),
        totals=rollup(),
        orders=orders(),
    )
    first = [(1, "01 09:00", "a", 1), (2, "05 09:00", "a", 2), (3, "06 12:00", "a", 4)]
    second = [first[2], (4, "05 10:00", "a", 8), (5, "08 12:00", "a", 16)]
    for number, (rows, op) in enumerate([(first, "I"), (second, "U")]):
        write_sales(project, number, *rows)
        operation = f"{number},{op},{at('06 00:00')},1,a,{number}"
        project.write(f"log/{number}.csv", OPLOG_HEADER, operation)
        met, finished = set(), False
        while not finished:
            with intercepting(project, monkeypatch, _dies_anew(met)), suppress(Killed):
                finished = bool(project.run())
            assert len(met) < 400, "the runs make no progress"
        assert len(met) > 20

    assert project.rows("SELECT * FROM totals") == [(5, 31)]
    assert project.rows("SELECT total FROM bills ORDER BY ts") == [(1,), (2,), (4,), (16,)]
    assert project.rows("SELECT total FROM bills_adjustments") == [(8,)]
    assert project.rows("SELECT id FROM sales ORDER BY id") == [(3,), (5,)]
    assert project.rows("SELECT * FROM orders") == [(1, "a", 1)]
    assert project.verify() == []


def _dies_anew(met):
    """A statement is known by its text without ids and times, and by the one before it."""
    seen = [""]

    def around(sql, run):
        run()
        seen.append(re.sub(r"[0-9a-f]{16}|\d{4}-[-\d T:.]+|work_\d+|retally-\w+", "", sql))
        if (place := tuple(seen[-2:])) not in met:
            met.add(place)
            raise Killed

    return around


@pytest.mark.service
@pytest.mark.parametrize("kilobytes", [0, 4, 64])
def test_a_full_disk(embedded, tmp_path, kilobytes):
    """The warehouse is copied onto a small file system, fills it, and is copied back."""
    world = World(embedded, seed=kilobytes)
    world.run()
    for _ in range(5):
        world.arrive()
    home, small, after = tmp_path / "home", tmp_path / "small", tmp_path / "after"
    small.mkdir()
    script = """
        mount -t tmpfs tmpfs "$2" && cp -a "$1/." "$2" || exit
        mount -o remount,size=$(($(du -sk "$2" | cut -f1) + $4))k "$2" || exit
        RETALLY_HOME=$2 "$5" -m retally run "$6"
        cp -a "$2" "$3"
    """
    words = [home, small, after, str(kilobytes), sys.executable, embedded.path]
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", *words]
    errors = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    shutil.rmtree(home)
    after.rename(home)

    # With more room the commits fit in DuckDB's log, and only its checkpoint can fail.
    assert "No space left" in errors or kilobytes > 4
    assert "Traceback" not in errors
    world.run()
    world.check()


@pytest.mark.long
@pytest.mark.service
def test_hive_restarting_during_a_commit(on_hive):
    on_hive.define(sales=sales(key=[]), totals=rollup())
    write_sales(on_hive, "1", (1, "06 09:00", "a", 1))
    on_hive.run()
    write_sales(on_hive, "2", (2, "06 09:00", "a", 2))
    with start_run(on_hive) as process:
        assert any("MERGE INTO" in line and "totals__store" in line for line in process.stderr)
        time.sleep(1)  # For the statement to be under way.
        subprocess.run([CTL, "restart", "hive"], check=True)
        assert "Traceback" not in process.communicate()[1]
    on_hive.run()

    assert on_hive.rows("SELECT * FROM totals") == [(2, 3)]
    assert on_hive.verify() == []
