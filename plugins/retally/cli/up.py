"""`retally up`."""

import os
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path

from xxhash import xxh32_hexdigest

from retally import paths
from retally.cli.connections import find_connection
from retally.demo import FED_EXAMPLES, install_examples
from retally.demo.arrivals import arrivals
from retally.demo.server import USER, Server
from retally.errors import PipelineError, RetallyError
from retally.pipeline.buckets import utcnow
from retally.pipeline.load import load_pipeline
from retally.runner import Runner


def up(dags: str | None, port: int) -> None:
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # The terminal may close, but for nohup.
        signal.signal(signal.SIGHUP, lambda number, _: sys.exit(128 + number))
    if dags is None:
        _serve_examples(port)
    else:
        _serve_folder(Path(dags).resolve(), port)


def _serve_folder(dags: Path, port: int) -> None:
    """The tables are the ones that the other commands see."""
    if not dags.is_dir():
        raise PipelineError(f"{dags} is not a folder")
    folder = paths.home() / "up" / xxh32_hexdigest(os.fsencode(dags))
    server = Server(folder, dags, paths.home(), port)
    with server.running(_say_starting):
        _say_ready(server, dags)
        while True:
            server.watch()


def _serve_examples(port: int) -> None:
    """Their tables are kept apart, as a user's pipeline may have the name of one."""
    folder = paths.home() / "up" / "examples"
    dags, warehouse = folder / "dags", folder / "warehouse"
    os.environ["RETALLY_HOME"] = str(warehouse)
    server = Server(folder, dags, warehouse, port)
    with server.running(lambda: _prepare_examples(dags)):
        _say_ready(server, dags, Tables=f"export RETALLY_HOME={shlex.quote(str(warehouse))}")
        while True:
            server.watch()
            list(arrivals(dags, utcnow()))


def _prepare_examples(dags: Path) -> None:
    """Loads the last day's calls an hour at a time, so that the page has lateness to show."""
    _say_starting()
    install_examples(dags)
    for _ in arrivals(dags, utcnow()):
        _load(dags / "cdr.yaml")
    for name in FED_EXAMPLES:  # Their first scheduled run may be an hour away.
        _load(dags / f"{name}.yaml")


def _load(pipeline: Path) -> None:
    with suppress(RetallyError):  # The DAG's next run will tell of it.
        Runner(load_pipeline(pipeline), find_connection).run()


def _say_starting() -> None:
    print("Starting Airflow, which can take a minute...", flush=True)


def _say_ready(server: Server, dags: Path, **more: str) -> None:
    lines = {"Address": server.url, "User": USER, "Password": server.password}
    print("Airflow is ready. Ctrl-C stops it.\n")
    for label, value in {**lines, "DAGs": dags, **more, "Logs": server.logs}.items():
        print(f"  {label + ':':<10}{value}")
    print(flush=True)
