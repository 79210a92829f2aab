"""The pipeline page and the docs, in Chromium."""

import shutil

import pytest

from tests.api.conftest import MARKUP

pytestmark = pytest.mark.service

CHART = "() => Chart.getChart(document.querySelector('#explorer canvas')).data"


@pytest.fixture
def page(server):
    """A logged-in page, whose test fails if a script does, or if it reaches for anything else."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    faults = []
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium).new_context()
        context.set_default_timeout(90_000)
        context.add_cookies(
            [{"name": "_token", "value": server.tokens["admin"], "url": server.url}]
        )
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        local = (server.url, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
        yield page
    assert not faults


def test_the_page_shows_a_pipeline_in_airflow(server, page):
    page.goto(f"{server.url}/dags/fleet/plugin/retally")
    frame = page.wait_for_selector("iframe").content_frame()
    frame.get_by_text("1 file held and 1 row rejected").wait_for()
    frame.get_by_text("1 of 2 recently written buckets").wait_for()
    assert "1 of 3 rows" in frame.inner_text("#lateness")
    assert frame.inner_text("#problems").count(MARKUP) == 3

    frame.get_by_label("Function").select_option("avg")
    frame.select_option("[name=table]", "trips")
    frame.wait_for_selector(".request:has-text('trips/avg/mpg/by/truck')")
    frame.get_by_text("2 groups from hourly").wait_for()
    chart = frame.evaluate(CHART)
    assert (chart["labels"], chart["datasets"][0]["data"]) == ([MARKUP, "T1"], [6, 3.5])
    assert frame.evaluate("[document.images.length, window.attacked]") == [0, None]

    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        page.wait_for_selector(f"html.{theme}")
        frame.wait_for_selector(f"html[data-theme={theme}]")


def test_the_page_explains_a_dag_that_has_nothing_to_show(server, page):
    for name, text in (("mend", "not a Retally pipeline"), ("payroll", "has not run yet")):
        response = page.goto(f"{server.url}/retally/{name}/")
        assert "script-src 'self';" in response.headers["content-security-policy"]
        page.get_by_text(text).wait_for()


def test_the_docs_load_from_the_server_alone(server, page):
    page.goto(f"{server.url}/retally/docs")
    page.get_by_text("Aggregate", exact=True).click()
    assert "every" in page.wait_for_selector("table.parameters").inner_text()
