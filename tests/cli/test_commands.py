"""The commands' output and exit statuses."""

import json
import os
import pty
import subprocess
import sys

import pytest

from retally.cli import main
from tests.contract.tables import orders, rollup, sales, shops, write_sales


@pytest.fixture
def retally(embedded, capsys, monkeypatch):
    """Runs a verb on a small pipeline, and gives its status, its output and its errors."""
    monkeypatch.setattr("signal.signal", lambda *_: None)
    embedded.define(sales=sales(), daily=rollup(every="1d", by=["shop"]))
    write_sales(
        embedded, "1", (1, "06 09:00:00.25", "=1+1", -3), (2, "07 09:00", "[red]\x1b[0m", 4)
    )

    def call(verb, *words):
        return main([verb, str(embedded.path), *words]), *capsys.readouterr()

    return call


def test_a_held_file_fails_the_run_after_its_report(retally, embedded):
    write_sales(embedded, "2", (3, "06 09:00", "a", "many"))
    status, out, errors = retally("run", "--json")

    assert status == 1
    assert json.loads(out)["tables"]["sales"]["loaded"] == 2
    assert "2.csv is held: line 2: column qty: 'many' does not fit bigint" in errors
    assert "held: " in retally("status")[1]
    assert json.loads(retally("status", "--json")[1])["tables"]["daily"]["provisional"]


def test_rows_print_as_text_in_every_format(retally):
    assert "sales" in retally("run")[1]
    query = "SELECT ts, shop, qty, CAST(qty AS decimal(4,2)) AS qty FROM sales ORDER BY ts"

    assert json.loads(retally("sql", query, "--format", "json")[1])[0] == {
        "ts": "2025-01-06 09:00:00.250000",
        "shop": "=1+1",
        "qty": -3,
        "qty_2": -3.0,
    }
    assert retally("sql", query, "--format", "csv")[1].splitlines()[1].endswith(",'=1+1,-3,-3.00")
    assert "[red]\\x1b[0m" in retally("sql", query)[1]
    assert retally("sql", "SELECT * FROM sales WHERE FALSE", "--format", "json")[1] == "[]\n"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["sql", "DELETE FROM sales"], 2, "SELECT"),
        (["sql", "SELECT * FROM sails"], 2, "the nearest is 'sales'"),
        (["sql", "SELECT nothing FROM sales"], 2, "nothing"),
        (["rebuild", "dayly"], 2, "the nearest is 'daily'"),
        (["rebuild", "--from", "soon"], 2, "not a time"),
        (["rebuild", "--from", "2025-02-01", "--to", "2025-01-01"], 2, "is empty"),
    ],
)
def test_a_wrong_call_is_told_why(retally, words, status, message):
    retally("run")
    found, _, errors = retally(*words)

    assert found == status
    assert message in errors


def test_questions_before_the_first_run_say_so(retally):
    status, _, errors = retally("verify")

    assert status == 1
    assert "has not run yet" in errors


def test_verify_prints_the_differing_rows_and_rebuild_mends_them(retally, embedded):
    retally("run")
    embedded.execute("UPDATE daily__store SET total = 777 WHERE total = 4")
    status, _, errors = retally("verify")
    assert status == 1
    assert "777" in errors

    assert [retally("rebuild")[0], retally("verify")[0]] == [0, 0]


@pytest.mark.parametrize(
    ("settings", "statement"),
    [({}, "DELETE FROM"), ({"warehouse": "nowhere", "staging": "x"}, "MERGE INTO")],
)
def test_check_prints_statements_without_connecting(retally, embedded, settings, statement):
    embedded.settings = settings
    embedded.define(
        sales=sales(),
        shops=shops(),
        orders=orders(),
        raw=sales(source={"table": "other.raw"}),
        areas=rollup(join=["shops"], by=["area"]),
        stock=rollup("orders"),
        polled=rollup("raw", every="1h"),
    )
    status, out, _ = retally("check", "--sql")

    assert status == 0
    assert out.count(f"\n{statement}") >= 7
    assert not list(embedded.folder.glob("home/*.duckdb"))


def test_a_repeated_embedded_run_imports_no_heavy_library(retally, embedded):
    retally("run")
    write_sales(embedded, "2", (3, "06 09:00", "a", 1))
    script = "import sys; from retally.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "run", str(embedded.path), "--json"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert "duckdb" in modules
    assert not {"airflow", "sqlglot", "yaml", "fsspec", "pandas", "numpy"} & set(modules)


def test_a_long_load_shows_its_progress_on_a_terminal(retally, embedded):
    write_sales(embedded, "2", (3, "06 09:00", "a", 1))
    script = "import sys, retally.tables.files as f, retally.cli as c; f.BATCH_FILES = 1; c.main()"
    reader, terminal = pty.openpty()
    command = [sys.executable, "-c", script, "run", str(embedded.path)]
    subprocess.run(
        command,
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        check=True,
        env=os.environ | {"TERM": "xterm"},
    )

    assert "100%" in os.read(reader, 2**16).decode(errors="replace")


def test_output_is_utf8_in_any_locale(embedded):
    embedded.define(sales=sales())
    embedded.run()
    command = [sys.executable, "-m", "retally", "sql", embedded.path, "SELECT 'Zoë' AS name"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "Zoë".encode() in printed
