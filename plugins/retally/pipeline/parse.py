"""Turns the plain values of a pipeline file into its models, spelling out the short forms."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any, get_args

import msgspec

from retally.errors import PipelineError, naming, unknown
from retally.pipeline import spec
from retally.pipeline.buckets import Span, parse_time
from retally.pipeline.plan import PARTITION
from retally.pipeline.types import parse_type

type Parser = Callable[[Any], Any]

MAX_NAME_LENGTH = 100
_NAME = re.compile(r"[a-z][a-z0-9_]*")
_LOGS = ("oplog", "debezium", "dms", "sqlserver")


def parse_pipeline(data: Any) -> spec.PipelineFile:
    return _model(data, spec.PipelineFile, tables=_named(_table), database=_name, dag=_dag)


def _model[M: spec.Model](data: Any, model: type[M], /, **parsers: Parser) -> M:
    """Builds a model, after passing the values of the keys named through their parsers."""
    fields = {field.encode_name: field for field in msgspec.structs.fields(model)}
    values = {}
    for key, value in _mapping(data).items():
        if key not in fields:
            raise unknown("key", key, fields)
        if value is None and key != "schedule":
            continue
        with naming(key):
            values[key] = parsers[key](value) if key in parsers else value
    for key, field in fields.items():
        if field.required and key not in values:
            raise PipelineError(f"needs the key '{key}'")
    try:
        return msgspec.convert(values, model, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise PipelineError(f"{place.rstrip('`')}: {problem}") from None


def _mapping(data: Any) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise PipelineError(f"must be a mapping of keys to values, not {data or 'empty'!r}")
    return data


def _text(data: Any) -> str:
    if not isinstance(data, str):
        raise PipelineError(f"must be text, not {data or 'empty'!r}")
    return data


def _name(data: Any) -> str:
    """Both engines ignore the case of names, so they are kept in lower case."""
    name = _text(data).lower()
    if not _NAME.fullmatch(name) or "__" in name or len(name) > MAX_NAME_LENGTH:
        raise PipelineError(
            f"'{data}' cannot be a name: use up to {MAX_NAME_LENGTH} letters, digits and single "
            "underscores, starting with a letter (a column's `from` takes any header)"
        )
    if name == PARTITION:
        raise PipelineError(f"the name '{name}' is reserved")
    return name


def _each(parser: Parser) -> Parser:
    return lambda data: tuple(map(parser, data if isinstance(data, list) else [data]))


_names = _each(_name)


def _named(parser: Parser) -> Parser:
    def parse(data: Any) -> dict[str, Any]:
        parsed = {}
        for key, value in _mapping(data).items():
            if (name := _name(key)) in parsed:
                raise PipelineError(f"'{name}' is given twice")
            with naming(key):
                parsed[name] = parser(value)
        return parsed

    return parse


def _one_of(*choices: str) -> Parser:
    def parse(data: Any) -> str:
        if _text(data) not in choices:
            raise unknown("value", data, choices)
        return str(data)

    return parse


def _tagged(union: Any) -> dict[str, type[spec.Model]]:
    return {model.__struct_config__.tag: model for model in get_args(union)}


def _by_key(data: Any, union: Any, /, **parsers: Parser) -> spec.Model:
    """Builds the member of `union` whose tag is among the keys. Several have a `table` too."""
    models = _tagged(union)
    tags = sorted(models.keys() & _mapping(data).keys(), key=lambda tag: tag == "table")
    if tags:
        return _model(data, models[tags[0]], **parsers)
    valid = {f.encode_name for model in models.values() for f in msgspec.structs.fields(model)}
    for key in data:
        if key not in valid:
            raise unknown("key", key, models)
    raise PipelineError(f"needs one of the keys {', '.join(models)}")


def _source(data: Any) -> spec.Model:
    return _by_key(
        data,
        spec.Source,
        format=_one_of("csv", "json", "parquet"),
        on_change=_one_of("hold", "replace"),
        nulls=_each(_text),
        partition=lambda value: _model(value, spec.Partition),
    )


def _column(data: Any) -> spec.Column:
    full = {"type": data} if isinstance(data, str) else data
    if isinstance(data, str) and data.count("(") > data.count(")"):
        raise PipelineError('inside braces, YAML needs quotes round a type like "decimal(8,2)"')
    return _model(full, spec.Column, type=lambda value: parse_type(_text(value)))


def _log(data: Any) -> object:
    if isinstance(data, str):
        return _one_of(*_LOGS)(data)
    return _model(data, spec.DeclaredLog, sequence=_names, time=_name)


def _join(data: Any) -> spec.Join:
    full = {"table": data} if isinstance(data, str) else data
    return _model(full, spec.Join, table=_name, using=_names, **{"as": _name})


def _duration(data: Any) -> timedelta:
    span = Span.parse(_text(data))
    if span.months or span.seconds > 365 * 86_400:
        raise PipelineError("must be in seconds, minutes, hours, days or weeks, up to 365d")
    return timedelta(seconds=span.seconds)


def _dag(data: Any) -> spec.Dag:
    durations = ("dagrun_timeout", "retry_delay", "max_retry_delay", "execution_timeout")
    return _model(
        data,
        spec.Dag,
        tags=_each(_text),
        email=_each(_text),
        **dict.fromkeys(("start_date", "end_date"), lambda value: parse_time(_text(value))),
        **dict.fromkeys(durations, _duration),
    )


def _table(data: Any) -> spec.Model:
    kinds = _tagged(spec.Table)
    settings = dict(_mapping(data))
    if "kind" not in settings:
        raise PipelineError(f"needs the key 'kind': one of {', '.join(kinds)}")
    if (kind := _text(settings.pop("kind"))) not in kinds:
        raise unknown("kind", kind, kinds)
    return _model(
        settings,
        kinds[kind],
        source=_source,
        snapshot=_source,
        columns=_named(_column),
        key=_names,
        time=_name,
        log=_log,
        on_bad_row=_one_of("hold", "reject"),
        by=_each(lambda item: _name(item) if isinstance(item, str) else _named(_text)(item)),
        measures=_named(_text),
        join=_each(_join),
        publish=_each(lambda value: _by_key(value, spec.Target, indexes=_names)),
        hive=lambda value: _model(value, spec.HiveLayout, clustered_by=_names),
        **{"from": _name},
    )
