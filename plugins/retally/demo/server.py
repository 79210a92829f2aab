"""A whole Airflow on loopback and SQLite, with all its state in one folder.

`airflow standalone` listens on every interface, outlives SIGTERM, and loses backfills to locks.
"""

import fcntl
import json
import secrets
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from retally import paths
from retally.demo.processes import Processes
from retally.demo.sandbox import private_environment
from retally.errors import PipelineError, ServiceError

HOST = "127.0.0.1"
USER = "admin"
START_SECONDS = 600
POLL_SECONDS = 0.5

_AIRFLOW = (sys.executable, "-P", "-m", "airflow")
_WORKERS = {
    "dag_processor": ("dag-processor",),
    "triggerer": ("triggerer", "--skip-serve-logs"),
    "scheduler": ("scheduler", "--skip-serve-logs"),
}


class Server:
    def __init__(self, folder: Path, dags: Path, warehouse: Path, port: int) -> None:
        self.logs = folder / "logs"
        self._home = folder / "airflow"
        self._port, self._task_port = _free_ports(port)
        self.url = f"http://{HOST}:{self._port}"
        self._task_url = f"http://{HOST}:{self._task_port}/execution/"
        self._passwords = self._home / "passwords.json"
        environment = private_environment(folder)
        environment |= self._settings(dags) | {"RETALLY_HOME": str(warehouse)}
        # A task must not be sent to a proxy to reach its own server.
        direct = environment.get("no_proxy") or environment.get("NO_PROXY")
        environment["no_proxy"] = f"{direct},{HOST}" if direct else HOST
        self._processes = Processes(environment, self.logs)

    @property
    def password(self) -> str:
        return str(json.loads(self._passwords.read_bytes())[USER])

    @contextmanager
    def running(self, meanwhile: Callable[[], object]) -> Iterator[None]:
        """`meanwhile` is done while Airflow starts, and before any DAG runs."""
        with self._claimed(), self._processes as processes:
            self._configure()
            processes.start("migration", [*_AIRFLOW, "db", "migrate"])
            meanwhile()
            processes.finish("migration")
            # In one server, a request that waits for SQLite's lock can stall the one that holds it.
            for apps, port in (("execution", self._task_port), ("core", self._port)):
                serve = ("api-server", "--apps", apps, "--host", HOST, "--port", str(port))
                processes.start(f"{apps}_api", [*_AIRFLOW, *serve])
            self._await(f"{self._task_url}health", bool)
            for name, words in _WORKERS.items():
                processes.start(name, [*_AIRFLOW, *words])
            self._await(
                f"{self.url}/api/v2/monitor/health",
                lambda health: all(health[name]["status"] == "healthy" for name in _WORKERS),
            )
            yield

    def watch(self) -> None:
        """Waits a moment, and fails if any part of Airflow has ended."""
        time.sleep(POLL_SECONDS)
        self._processes.check()

    def _settings(self, dags: Path) -> dict[str, str]:
        settings = {
            "api__base_url": self.url,
            "core__dags_folder": str(dags),
            "core__dags_are_paused_at_creation": "false",
            "core__execution_api_server_url": self._task_url,
            "core__parallelism": "4",
            "core__simple_auth_manager_passwords_file": str(self._passwords),
            "dag_processor__refresh_interval": "10",
            # A writer queues for the one lock, by default for only five seconds.
            "database__sql_alchemy_conn": f"sqlite:///{self._home}/airflow.db?timeout=120",
        }
        return {f"AIRFLOW__{name.upper()}": value for name, value in settings.items()}

    def _configure(self) -> None:
        hook = self._home / "config" / "airflow_local_settings.py"
        if not hook.exists():
            paths.write_private(hook, b"import retally.demo.local_settings\n")
        if not self._passwords.exists():
            paths.write_private(self._passwords, json.dumps({USER: secrets.token_hex(8)}).encode())

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        """The folder has keys and logs, so it is private."""
        folder = self._home.parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (folder / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ServiceError("`retally up` is already running these DAGs") from None
            yield

    def _await(self, url: str, is_ready: Callable[[Any], bool]) -> None:
        deadline, opener = time.monotonic() + START_SECONDS, build_opener(ProxyHandler({}))
        while time.monotonic() < deadline:
            self.watch()
            with suppress(OSError), opener.open(url, timeout=30) as response:
                if is_ready(json.load(response)):
                    return
        raise ServiceError(f"Airflow was not ready in {START_SECONDS} seconds: see {self.logs}")


def _free_ports(wanted: int) -> tuple[int, int]:
    """That port, or any for 0, and another."""
    if not 0 <= wanted < 2**16:
        raise PipelineError(f"--port: {wanted} is not from 0 to 65535")
    try:
        with socket.create_server((HOST, wanted)) as one, socket.create_server((HOST, 0)) as other:
            return one.getsockname()[1], other.getsockname()[1]
    except OSError:
        raise ServiceError(f"port {wanted} is not free: choose another with --port") from None
