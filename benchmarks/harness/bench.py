"""The work folder, with what it caches, and the means to run a process in it."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from retally.pipeline.types import literal

Command = Sequence[object]

_TOP = Path(__file__).parents[1]
PEERS = _TOP / "peers"
RETALLY = Path(sys.executable).with_name("retally")

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
}


@dataclass(frozen=True)
class Bench:
    work: Path
    scale: float
    only: Sequence[str] = ()
    fresh: bool = False
    prepare_only: bool = False

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def folder(self, *parts: str) -> Path:
        """A place for things that depend on the scale."""
        folder = self.work.joinpath(f"scale-{self.scale:g}", *parts)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def data(self, workload: str, name: str, write: Callable[[Path], object]) -> Path:
        """An input file, written on first use."""
        file = self.folder("data", workload) / name
        if not file.exists():
            say(f"generating {workload}/{name}")
            draft = file.with_name(f"draft-{name}")
            write(draft)
            os.utime(draft, (time.time() - 60,) * 2)  # Retally waits for a file just written.
            draft.replace(file)
        return file

    def python(self, peer: str) -> Path:
        """The Python of an environment that holds requirements/`peer`.txt."""
        pins = _TOP / "requirements" / f"{peer}.txt"
        home = self.work / "peers" / peer
        python, installed = home / "bin" / "python", home / pins.name
        if not installed.exists() or installed.read_text() != pins.read_text():
            say(f"installing {peer}")
            home.parent.mkdir(parents=True, exist_ok=True)
            uv = [sys.executable, "-m", "uv"]
            call([*uv, "venv", "--clear", "--python", sys.executable, home], home.parent)
            call([*uv, "pip", "sync", "--compile-bytecode", "--python", python, pins], home)
            shutil.copy(pins, installed)
        return python


def call(command: Command, folder: Path) -> str:
    """Runs a command in `folder`, which is also Retally's home, and returns what it printed."""
    words = [str(word) for word in command]
    environment = os.environ | _NO_TELEMETRY | {"RETALLY_HOME": str(folder)}
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"failed in {folder}: {' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def sql(template: str, /, **parameters: object) -> str:
    """The text of sql/`template`.sql. Its filter `literal` writes a value for DuckDB."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TOP / "sql"), undefined=jinja2.StrictUndefined
    )
    environment.filters["literal"] = lambda value: literal(str(value), "duckdb")
    return environment.get_template(f"{template}.sql").render(parameters).strip()


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)
