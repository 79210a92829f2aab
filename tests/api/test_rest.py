"""The REST API, through Airflow's own server and login."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.conftest import MARKUP

QUERY = "trips/avg/mpg/by/truck"
OF_A_PIPELINE = ["", "status", QUERY, "hourly/restatements", "trips/rejects"]


def test_an_aggregate_is_answered(server):
    answer = server.get(f"/retally/fleet/{QUERY}", "driver").json()
    assert answer["nodes"] == [{"key": MARKUP, "value": 6}, {"key": "T1", "value": 3.5}]
    assert answer.keys() == {"nodes", "as_of", "served_from"}
    assert answer["served_from"] == "hourly"
    answer = server.get(f"/retally/fleet/{QUERY}?truck=T1&from=2025-01-06T08:15&every=1d").json()
    assert answer["nodes"] == [{"key": "T1", "time": "2025-01-06 00:00:00", "value": 5}]


def test_every_route_needs_a_login_and_the_dags_permission(site):
    shared = ["", "docs", "openapi.json", "-/static/page.js"]
    for path in [*shared, *(f"fleet/{each}" for each in OF_A_PIPELINE)]:
        assert site.get(f"/retally/{path}", None).status_code == 401, path
    for path in OF_A_PIPELINE:
        for pipeline in ("payroll", "absent"):
            assert site.get(f"/retally/{pipeline}/{path}", "driver").status_code == 403, path


def test_only_pipelines_that_the_user_may_read_are_named(site):
    assert site.get("/retally/").json() == ["fleet", "payroll"]
    assert site.get("/retally/", "driver").json() == ["fleet"]
    # `mend` works on payroll's tables, and must not be a way into them.
    response = site.get(f"/retally/mend/{QUERY}", "driver")
    assert (response.status_code, response.json()["valid"]) == (404, ["fleet"])
    assert "payroll" not in response.text


@pytest.mark.parametrize(
    ("path", "code", "text"),
    [
        (f"flete/{QUERY}", 404, '"valid":["fleet","payroll"]'),
        ("fleet/trips/avg/mgp/by/truck", 404, '"valid":["ts","truck","mpg"]'),
        ("fleet/trips/mean/mpg/by/truck", 404, '"valid":["sum","avg"'),
        (f"fleet/{QUERY}?mpg=fast", 400, "not a value of type double"),
        (f"payroll/{QUERY}", 409, "payroll has not run yet"),
        ("-/static/absent.js", 404, "Not Found"),
    ],
)
def test_a_failure_has_its_status_and_its_reason(site, path, code, text):
    response = site.get(f"/retally/{path}")
    assert response.status_code == code
    assert text in response.text


def test_the_pages_data_tells_of_lateness_restatements_and_rejects(server):
    status = server.get("/retally/fleet/status").json()
    assert status["tables"]["trips"]["rows"] == 3
    assert "has no column" in status["tables"]["trips"]["held"][0]["reason"]
    assert [load["lateness"] for load in status["loads"]["trips"]] == [
        {"on time": 2},
        {"under 6h": 1},
    ]
    buckets = server.get("/retally/fleet/hourly/restatements").json()
    assert [(each["start"], each["on_time"], each["restated"]) for each in buckets] == [
        ("2025-01-06 08:00:00", 0, 1),
        ("2025-01-06 11:00:00", 1, 0),
    ]
    rejects = server.get("/retally/fleet/trips/rejects").json()
    assert (rejects["count"], rejects["last"][0]["line"]) == (1, 3)


def test_the_docs_describe_the_answer(site):
    schema = site.get("/retally/openapi.json").json()
    operation = schema["paths"]["/{pipeline}/{table}/{function}/{field}/by/{by}"]["get"]
    assert {"pipeline", "by", "from", "every"} <= {each["name"] for each in operation["parameters"]}
    assert "served_from" in schema["components"]["schemas"]["Answer"]["properties"]
    assert schema["servers"] == [{"url": "/retally"}]


def test_queries_that_wait_for_a_load_leave_airflow_its_threads(server):
    from retally.airflow.web.api import _limiters

    clients = 45  # Airflow has 40 threads.
    with ThreadPoolExecutor(clients) as pool:
        with server.fleet.warehouse(write=True):
            asked = [pool.submit(server.get, f"/retally/fleet/{QUERY}") for _ in range(clients)]
            limiter = _limiters["fleet"]
            while limiter.statistics().tasks_waiting < clients - limiter.total_tokens:
                assert not any(future.done() for future in asked)
                assert server.get("/api/v2/version").status_code == 200
            assert server.get("/retally/").status_code == 200
        assert {future.result().status_code for future in asked} == {200}


def test_a_task_does_not_import_the_api():
    check = "import sys, retally.airflow.plugin; sys.exit('retally.airflow.web' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
