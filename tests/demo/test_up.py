"""`retally up`, with Airflow's real scheduler and servers."""

import signal
import socket

import psutil
import pytest

from retally.cli import main
from tests.contract.tables import rollup, sales, write_sales
from tests.demo.up import eventually, up


def test_a_wrong_call_starts_nothing(tmp_path, capsys):
    assert main(["up", str(tmp_path / "missing")]) == 2
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["up", "--port", str(taken.getsockname()[1]), str(tmp_path)]) == 1
    assert "is not free" in capsys.readouterr().err


@pytest.mark.service
def test_backfills_in_a_row_on_loopback_and_then_nothing_left(embedded, effort):
    name, backfills = embedded.path.stem, 2 * effort
    embedded.settings["schedule"] = "@daily"
    embedded.define(sales=sales(), totals=rollup())
    write_sales(embedded, "1", (1, "06 09:00", "a", 3))
    embedded.path.with_suffix(".py").write_text(
        f"from retally.airflow import pipeline_dag\ndag = pipeline_dag('{name}.yaml')\n"
    )
    with up(embedded.folder) as airflow:
        eventually(lambda: airflow.runs(name))
        for number in range(1, backfills + 1):
            day = f"2025-{1 + number // 28:02}-{1 + number % 28:02}T00:00:00Z"
            airflow.post("/api/v2/backfills", dag_id=name, from_date=day, to_date=day)
            airflow.post(f"/api/v2/dags/{name}/dagRuns", logical_date=None)
            runs = airflow.finished_runs(name, 1 + 2 * number)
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
