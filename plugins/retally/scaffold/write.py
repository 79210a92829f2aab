"""Writes a draft out as a pipeline file and a DAG file, once the sample has been read by it."""

import json
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import duckdb
import jinja2
import msgspec
import yaml

from retally.errors import DataError, PipelineError, naming
from retally.pipeline.compile import compile_pipeline
from retally.pipeline.document import read_document
from retally.pipeline.parse import parse_pipeline
from retally.pipeline.plan import InputTable
from retally.scaffold import sample
from retally.scaffold.columns import Column
from retally.scaffold.draft import Draft, draft_table
from retally.scaffold.layout import find_layout
from retally.scaffold.names import name_for
from retally.sources.scans import UnreadableError, fold
from retally.warehouse.embedded import database_file
from retally.warehouse.local import duckdb_errors, local_engine
from retally.warehouse.templates import render

_DAG_FILE = 'from retally.airflow import pipeline_dag\n\ndag = pipeline_dag("{}")\n'


@dataclass(frozen=True)
class Written:
    draft: Draft
    pipeline: Path
    dag: Path
    last_table: str


def scaffold(
    file: Path, folder: Path, *, name: str | None, encoding: str | None, dates: str | None
) -> Written:
    if not file.is_file():
        raise PipelineError(f"{file} is not a file")
    located = file.parent.resolve() / file.name
    name = _pipeline_name(located, name)
    # In the working folder, a `calendar.py` would hide Python's own.
    stem = f"{name}_dag" if name in (*sys.stdlib_module_names, "airflow", "retally") else name
    pipeline, dag = folder / f"{name}.yaml", folder / f"{stem}.py"
    for path in (pipeline, dag):
        if path.exists() or path.is_symlink():
            raise PipelineError(f"{path} exists: choose another --name, or another folder (--into)")
    with naming(str(file)), duckdb_errors(), local_engine() as (db, _):
        try:
            layout = find_layout(db, located, encoding)
        except UnreadableError as error:
            raise DataError(str(error)) from None
        draft = draft_table(db, located, layout, name=name, folder=folder.resolve(), dates=dates)
        _rehearse(db, draft, pipeline)
    if database_file(name).exists():
        draft.doubts.append(
            f"A pipeline named '{name}' has run before. This would share its tables."
        )
    _create({pipeline: _text(draft), dag: _DAG_FILE.format(pipeline.name)})
    return Written(draft, pipeline, dag, _rollup(draft)[0] or name)


def _pipeline_name(file: Path, given: str | None) -> str:
    """A file named only for its date is named by its folder."""
    if given is None:
        name = name_for(sample.series(file)[0], "part")
        return name_for(file.parent.name, "data") if name == "part" else name
    if given != (fitting := name_for(given, "data")):
        raise PipelineError(f"--name: write it as '{fitting}'")
    return given


def _rehearse(db: duckdb.DuckDBPyConnection, draft: Draft, path: Path) -> None:
    """Reads the sample as a run would. Bad rows would hold it, so they are to be rejected."""
    settings = parse_pipeline(read_document(_text(draft).encode(), str))
    table = compile_pipeline(path, settings, Path.read_bytes).tables[draft.name]
    assert isinstance(table, InputTable)
    sample.read_files(db, draft.files, draft.source, table.shape)
    first_bad = db.execute(render("scaffold/select_first_bad", "duckdb")).fetchall()
    for index, line, reason, count in first_bad:
        draft.rejects = True
        draft.doubts.append(
            f"{count:,} bad row{'s' * (count > 1)} will be rejected. "
            f"The first is line {line} of {draft.files[index].name!r}: {repr(reason)[1:-1]}."
        )


def _rollup(draft: Draft) -> tuple[str | None, str | None]:
    """Its name and its buckets."""
    if draft.time is None:
        return f"{draft.name}_totals" if draft.log else None, None
    return (f"{draft.name}_daily", "1d") if draft.is_daily else (f"{draft.name}_hourly", "1h")


def _text(draft: Draft) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("retally.scaffold", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["yaml"] = _as_yaml
    options = msgspec.to_builtins(draft.source)
    rollup, every = _rollup(draft)
    return environment.get_template("pipeline.yaml.j2").render(
        draft=draft,
        name=draft.name,
        options={key: value for key, value in options.items() if key not in ("via", "files")},
        columns={column.name: _settings(column) for column in draft.columns},
        key=[column.name for column in draft.key],
        rollup=rollup,
        every=every,
    )


def _settings(column: Column) -> object:
    path = column.heading.path
    more = {
        "from": path if fold(path) != column.name else None,
        "format": column.format,
        "optional": column.heading.optional,
    }
    given = {key: value for key, value in more.items() if value}
    return {"type": column.type, **given} if given else column.type


def _as_yaml(value: object) -> str:
    """On one line, with quotes only where they are needed."""
    text = yaml.safe_dump(
        value, default_flow_style=True, width=sys.maxsize, allow_unicode=True, sort_keys=False
    )
    text = text.removesuffix("...\n").strip()
    return text if text.isprintable() else json.dumps(value)


def _create(texts: dict[Path, str]) -> None:
    """All of the files or none, and never over one that is there."""
    with ExitStack() as undo:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as stream:
                undo.callback(path.unlink)
                stream.write(text)
        undo.pop_all()
