"""Ways to get between a run and its warehouse."""

import subprocess
import sys
from contextlib import contextmanager

from retally.clients.hive import HiveClient
from retally.warehouse.embedded import Embedded


class Killed(BaseException):
    """Stands for the end of the process."""


@contextmanager
def intercepting(project, monkeypatch, around):
    """Passes every statement that writes, and on DuckDB every query, through `around(sql, run)`."""
    owner = HiveClient if project.engine == "hive" else Embedded
    execute = owner.execute
    with monkeypatch.context() as patch:
        patch.setattr(owner, "execute", lambda self, sql: around(sql, lambda: execute(self, sql)))
        yield


def before_first(matches, action):
    """An interceptor that runs `action` just before the first statement that `matches`."""
    waiting = [action]

    def around(sql, run):
        if waiting and matches(sql):
            waiting.pop()()
        run()

    return around


def start_run(project):
    """`retally run` in a process of its own, which logs each statement to its `stderr`."""
    command = [sys.executable, "-m", "retally", "run", "--verbose", str(project.path)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
