"""`retally up`, with Airflow's real scheduler and servers."""

import shutil
import signal
import socket
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from retally.cli import main
from retally.pipeline.buckets import utcnow
from tests.contract.tables import rollup, sales, write_sales
from tests.demo.up import up


def test_a_wrong_call_starts_nothing(tmp_path, capsys):
    assert main(["up", str(tmp_path / "missing")]) == 2
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["up", "--port", str(taken.getsockname()[1]), str(tmp_path)]) == 1
    assert "is not free" in capsys.readouterr().err


@pytest.mark.service
def test_backfills_in_a_row_on_loopback_and_then_nothing_left(embedded, effort):
    name, backfills = embedded.path.stem, 2 * effort
    embedded.settings["schedule"] = "* * * * *"
    embedded.define(sales=sales(), totals=rollup())
    write_sales(embedded, "1", (1, "06 09:00", "a", 3))
    embedded.path.with_suffix(".py").write_text(
        f"from retally.airflow import pipeline_dag\ndag = pipeline_dag('{name}.yaml')\n"
    )
    with up(embedded.folder) as airflow:
        airflow.await_dag(name)
        for number in range(1, backfills + 1):
            day = f"2025-{1 + number // 28:02}-{1 + number % 28:02}T00:00:00Z"
            airflow.post("/api/v2/backfills", dag_id=name, from_date=day, to_date=day)
            airflow.post(f"/api/v2/dags/{name}/dagRuns", logical_date=None)
            runs = airflow.finished_runs(name, 2 * number)
        assert {run["state"] for run in runs} == {"success"}
        answer = airflow.get(f"/retally/{name}/sales/sum/qty/by/shop")
        assert answer["nodes"] == [{"key": "a", "value": 3}]

        family = airflow.family()
        pids = {process.pid for process in family}
        listening = [c for c in psutil.net_connections() if c.pid in pids and c.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        airflow.process.send_signal(signal.SIGTERM)
        assert airflow.process.wait(60) == 128 + signal.SIGTERM
    assert not psutil.wait_procs(family, timeout=10)[1]
    assert embedded.verify() == []


@pytest.mark.long
@pytest.mark.service
def test_a_new_user_in_a_browser(tmp_path, monkeypatch):
    """Leaves its screenshots in its temporary folder."""
    from playwright.sync_api import sync_playwright

    with up() as airflow, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1700, "height": 1480}, timezone_id="UTC")
        page.set_default_timeout(180_000)
        page.goto(airflow.url)
        page.locator("[name=username]").fill(airflow.printed["User"])
        page.locator("[name=password]").fill(airflow.printed["Password"])
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("link", name="Dags", exact=True).wait_for()
        airflow.await_dag("cdr")
        page.goto(f"{airflow.url}/dags/cdr")

        end = utcnow().replace(minute=0, second=0, microsecond=0) - timedelta(hours=1)
        start = end - timedelta(hours=23)
        _trigger(page, start, end)
        page.goto(f"{airflow.url}/dags/cdr")
        _backfill(page, start, end)
        runs = airflow.finished_runs("cdr", 25)
        assert {run["state"] for run in runs} == {"success"}
        assert sum(run["run_type"] == "backfill" for run in runs) == 24
        assert [run["conf"]["from"][:13] for run in runs if run["run_type"] == "manual"] == [
            f"{start:%FT%H}"
        ]

        page.goto(f"{airflow.url}/dags/cdr")
        page.get_by_role("link", name="Retally", exact=True).click()
        frame = page.wait_for_selector("iframe").content_frame()
        choices = {"table": "cdr_fact", "function": "avg", "field": "cnct", "by": "vend_id"}
        for name, value in choices.items():
            frame.select_option(f"[name={name}]", value)
        frame.wait_for_selector(".request:has-text('cdr_fact/avg/cnct/by/vend_id')")
        frame.get_by_text("groups from").wait_for()
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            frame.wait_for_selector(f"html[data-theme={theme}]")
            page.screenshot(path=tmp_path / f"{theme}.png")

    examples = Path(airflow.printed["DAGs"])
    monkeypatch.setenv("RETALLY_HOME", str(examples.with_name("warehouse")))
    assert main(["verify", str(examples / "cdr.yaml")]) == 0


def _trigger(page, start, end):
    page.get_by_role("button", name="Trigger Dag").click()
    for name, time in (("from", start), ("to", end)):
        page.locator(f"#element_{name}").fill(f"{time:%FT%H:%M}")
    with page.expect_response(lambda answer: answer.request.method == "POST"):
        page.get_by_role("dialog").get_by_role("button", name="Trigger").click()


def _backfill(page, start, end):
    page.get_by_role("button", name="Trigger Dag").click()
    page.get_by_role("dialog").get_by_text("Backfill", exact=True).click()
    for time in (start, end):
        page.get_by_text("Select date and time").first.click()
        page.get_by_placeholder("YYYY/MM/DD").fill(f"{time:%Y/%m/%d}")
        page.get_by_placeholder("HH:mm").fill(f"{time:%H:%M}")
        page.get_by_text("Date Range").click()
        page.get_by_placeholder("HH:mm").wait_for(state="hidden")
    with page.expect_response(lambda answer: answer.url.endswith("/backfills")) as created:
        page.get_by_role("button", name="Run Backfill").click()
    assert created.value.ok
