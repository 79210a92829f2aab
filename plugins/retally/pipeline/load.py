"""Loads a pipeline file, reusing its plan for as long as nothing that shaped it has changed.

Importing the YAML and SQL parsers takes a quarter of an hourly run, and most of a DAG's parse.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from retally import paths
from retally.errors import PipelineError, naming
from retally.pipeline.plan import Pipeline

MAX_FILE_BYTES = 4 * 2**20


class _Cached(msgspec.Struct):
    variables: list[str]
    files: list[str]
    digest: str
    plan: msgspec.Raw


def load_pipeline(path: str | os.PathLike[str]) -> Pipeline:
    file = Path(path).absolute()
    cache = paths.home() / "plans" / f"{xxh3_128_hexdigest(os.fsencode(file))}.json"
    with suppress(OSError, PipelineError, msgspec.DecodeError):
        cached = msgspec.json.decode(cache.read_bytes(), type=_Cached)
        variables = {name: _variable(name) for name in cached.variables}
        if cached.digest == _digest(variables, {name: _read(Path(name)) for name in cached.files}):
            return msgspec.json.decode(cached.plan, type=Pipeline)
    with naming(str(path)):
        pipeline, cached = _compile(file)
    with suppress(OSError):  # A read-only home only costs time.
        paths.write_private(cache, msgspec.json.encode(cached))
    return pipeline


def _compile(file: Path) -> tuple[Pipeline, _Cached]:
    from retally.pipeline.compile import compile_pipeline
    from retally.pipeline.document import read_document
    from retally.pipeline.parse import parse_pipeline

    variables: dict[str, str] = {}
    files: dict[str, bytes] = {}

    def read(path: Path) -> bytes:
        return files.setdefault(str(path), _read(path))

    document = read_document(read(file), lambda name: variables.setdefault(name, _variable(name)))
    pipeline = compile_pipeline(file, parse_pipeline(document), read)
    plan = msgspec.Raw(msgspec.json.encode(pipeline))
    return pipeline, _Cached(list(variables), list(files), _digest(variables, files), plan)


def _variable(name: str) -> str:
    if name not in os.environ:
        raise PipelineError(f"${{{name}}} is not set in the environment")
    return os.environ[name]


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise PipelineError(f"cannot read {path.name}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise PipelineError(f"{path.name} is larger than {MAX_FILE_BYTES // 2**20} MB")
    return content


def _digest(variables: dict[str, str], files: dict[str, bytes]) -> str:
    compiler = sorted(source.stat().st_mtime_ns for source in Path(__file__).parent.rglob("*.py"))
    return xxh3_128_hexdigest(repr((compiler, variables, files)).encode())
