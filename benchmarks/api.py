"""Aggregate queries through Airflow's API server, on the rollup benchmark's history."""

import json
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
import yaml

from benchmarks import rollup
from benchmarks.harness import PEERS, RETALLY, Bench, Command, Contender, Goal, Race, call
from benchmarks.harness.race import run
from benchmarks.workloads import calls
from benchmarks.workloads.airflow import log_in
from benchmarks.workloads.calls import HISTORY, Calls, start_of
from benchmarks.workloads.contenders import deliver
from retally.demo.sandbox import private_environment

REQUESTS, CLIENTS = 20, 20
QUERY = "cdr_fact/sum/duration/by/vend_id"
DAY = f"from={start_of(24):%F}&to={start_of(48):%F}"
_BY_VENDOR = {
    "kind": "rollup",
    "from": "cdr_summary",
    "every": "1h",
    "by": ["vend_id"],
    "measures": {"cnt": "sum(cnt)", "sum_dur": "sum(sum_dur)"},
}
# Pipelines over one database, each of which knows of one table more, and so is served from it.
_SERVED_FROM = {"raw": "cdr_fact", "summary": "cdr_summary", "retally": "vendor_hourly"}
_AIRFLOW = RETALLY.with_name("airflow")


def races(bench: Bench) -> Iterator[Race]:
    workload = Calls(bench, "bursts")
    folder = _site(workload)
    if bench.prepare_only:
        return
    with _server(folder) as url:
        for name, every in (("total", ""), ("hourly", "&every=1h")):
            query = f"{QUERY}?{DAY}{every}"
            yield Race(
                f"api-{name}",
                f"API: {REQUESTS} requests for `{query}`",
                [_asking(url, pipeline, query) for pipeline in reversed(_SERVED_FROM)],
                rounds=3,
                goals=[Goal(["raw"], 5)],
            )
        yield _during_loads(workload, folder, url)


def _asking(url: str, pipeline: str, query: str) -> Contender:
    def export(folder: Path, file: Path) -> None:
        answer = _answers(folder)[-1]
        assert answer["served_from"] == _SERVED_FROM[pipeline]
        (folder / "nodes.json").write_text(json.dumps(answer["nodes"]))
        nodes = duckdb.read_json(str(folder / "nodes.json"))
        nodes.select("* REPLACE (round(value, 2) AS value)").write_parquet(str(file))

    command = _clients(f"{url}/{pipeline}/{query}", REQUESTS)
    about = f"served from {_SERVED_FROM[pipeline]}"
    return Contender(pipeline, about, lambda *_: command, export=export, cached=False)


def _during_loads(workload: Calls, site: Path, url: str) -> Race:
    def turn(_: Path, number: int) -> Command:
        deliver([workload.file(HISTORY + number)], site / "dags" / "landing")
        load = [
            "env",
            f"RETALLY_HOME={site / 'warehouse'}",
            RETALLY,
            "run",
            site / "dags/retally.yaml",
        ]
        return [*_clients(f"{url}/retally/{QUERY}?{DAY}", CLIENTS), *load]

    def remark(folder: Path) -> str:
        seconds = [answer["seconds"] for answer in _answers(folder)]
        return (
            f"{len(seconds):,} answers and no error; the median took {median(seconds):.2f} s, "
            f"and the slowest {max(seconds):.2f} s"
        )

    return Race(
        "api-during-loads",
        f"API: {CLIENTS} clients at once, during the load of {workload.describe(HISTORY + 1)}",
        [Contender("retally", "the load, and the last answers", turn, cached=False)],
        rounds=calls.ROUNDS,
        remark=remark,
    )


def _clients(url: str, count: int) -> Command:
    return [sys.executable, "-I", "-S", PEERS / "run_clients.py", url, count]


def _answers(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / "answers.json").read_text().splitlines()]


def _site(workload: Calls) -> Path:
    """A DAGs folder and a warehouse, on a copy of the history."""
    bench = workload.bench
    loading = next(rollup.races(bench))
    run(loading, replace(bench, only=["retally"], prepare_only=True))
    site = bench.folder("api-site")
    shutil.rmtree(site)
    shutil.copytree(bench.folder(loading.name) / "retally.history", site / "warehouse", True)
    (site / "dags" / "landing").mkdir(parents=True)
    tables = {**calls.pipeline(Path("landing"))["tables"], "vendor_hourly": _BY_VENDOR}
    for count, name in enumerate(_SERVED_FROM, 1):
        pipeline = {"database": "bench", "tables": dict(list(tables.items())[:count])}
        (site / "dags" / f"{name}.yaml").write_text(yaml.safe_dump(pipeline, sort_keys=False))
        (site / "dags" / f"{name}_dag.py").write_text(
            f"from retally.airflow import pipeline_dag\ndag = pipeline_dag('{name}.yaml')\n"
        )
    call([RETALLY, "run", site / "dags" / "retally.yaml"], site / "warehouse")
    return site


@contextmanager
def _server(site: Path) -> Iterator[str]:
    """Airflow's API server on loopback."""
    environment, password = private_environment(site), secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    with (site / "airflow.log").open("w") as log:
        quiet = {"env": environment, "stdout": log, "stderr": log}
        for words in (["db", "migrate"], ["dags", "reserialize"]):
            subprocess.run([_AIRFLOW, *words], check=True, **quiet)
        passwords = site / "airflow" / "simple_auth_manager_passwords.json.generated"
        passwords.write_text(json.dumps({"admin": password}))
        serve = [_AIRFLOW, "api-server", "--apps", "core", "--host", host, "--port", str(port)]
        with subprocess.Popen(serve, **quiet) as server:
            try:
                log_in(f"http://{host}:{port}", password)
                yield f"http://{host}:{port}/retally"
            finally:
                server.terminate()
