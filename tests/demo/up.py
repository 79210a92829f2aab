"""A real `retally up`, and its REST API."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import psutil


class Up:
    def __init__(self, process):
        self.process = process
        self.printed = {}
        for line in process.stdout:
            self.printed.update(re.findall(r"^  (\w+): +(.*)", line))
            if "Logs" in self.printed:
                break
        assert "Logs" in self.printed, "it ended before it was ready"
        self.url = self.printed["Address"]
        self._client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        login = {"username": self.printed["User"], "password": self.printed["Password"]}
        token = self._client.post("/auth/token", json=login).json()["access_token"]
        self._client.headers["Authorization"] = f"Bearer {token}"

    def get(self, path):
        return self._client.get(path).json()

    def post(self, path, **body):
        response = self._client.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    def await_dag(self, dag):
        eventually(lambda: self.get(f"/api/v2/dags/{dag}").get("is_paused") is False)

    def finished_runs(self, dag, count):
        """Waits until so many runs that were asked for have ended, and no backfill is open."""

        def finished():
            runs = self.get(f"/api/v2/dags/{dag}/dagRuns?limit=100")["dag_runs"]
            ended = [run for run in runs if run["state"] in ("success", "failed")]
            backfills = self.get(f"/api/v2/backfills?dag_id={dag}")["backfills"]
            is_open = any(not each["completed_at"] for each in backfills)
            asked = sum(run["run_type"] != "scheduled" for run in ended)
            return asked >= count and not is_open and ended

        return eventually(finished)

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def up(*arguments):
    command = [sys.executable, "-m", "retally", "up", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Up(process)
        finally:
            process.terminate()


def eventually(look, seconds=1200):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(2)
    return found
