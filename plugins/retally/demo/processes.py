"""Child processes that end with their owner, together with all that they started."""

import os
import signal
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from retally.errors import ServiceError

GRACE_SECONDS = 5.0
_SHOWN_LINES = 15
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Processes:
    """Each child leads a session, by which its offspring are found even once it has died."""

    def __init__(self, environment: Mapping[str, str], logs: Path) -> None:
        self._environment = environment
        self._logs = logs
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        self._logs.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        """The last to start is the first to stop. A second Ctrl-C cannot cut this short."""
        handlers = {number: signal.signal(number, signal.SIG_IGN) for number in _STOP_SIGNALS}
        try:
            for child in reversed(self._children.values()):
                _stop(child)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def start(self, name: str, command: Sequence[str]) -> None:
        with self._log(name).open("wb") as log:
            self._children[name] = subprocess.Popen(
                command,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def finish(self, name: str) -> None:
        """Waits for a child that is meant to end."""
        if self._children[name].wait():
            raise self._failure(name)
        del self._children[name]

    def check(self) -> None:
        for name, child in self._children.items():
            if child.poll() is not None:
                raise self._failure(name)

    def _log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def _failure(self, name: str) -> ServiceError:
        with self._log(name).open(errors="replace") as log:
            last = "".join(deque(log, _SHOWN_LINES)).rstrip()
        status = self._children[name].returncode
        return ServiceError(f"{name} ended with status {status}. From {self._log(name)}:\n{last}")


def _stop(child: subprocess.Popen[bytes]) -> None:
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(GRACE_SECONDS)
    while members := _session(child.pid):
        for member in members:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    child.wait()


def _session(leader: int) -> list[psutil.Process]:
    members = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == leader and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process)
    return members
