"""Airflow's connections as plain data, and the ones that the environment defines."""

import builtins
import json
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from retally.errors import PipelineError


class Connection(msgspec.Struct, frozen=True):
    id: str
    type: str = ""
    host: str | None = None
    port: int | None = None
    login: str | None = None
    password: str | None = None
    schema: str | None = None
    extra: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"Connection({', '.join(f'{k}={v!r}' for k, v in self.__rich_repr__())})"

    def __rich_repr__(self) -> list[tuple[str, object]]:
        shown = ("id", "type", "host", "port", "login", "schema")
        return [(name, getattr(self, name)) for name in shown]

    def options[Options: msgspec.Struct](self, model: builtins.type[Options]) -> Options:
        """The extras that `model` declares, checked. Others are left to their own readers."""
        try:
            return msgspec.convert(self.extra, model, strict=False)
        except msgspec.ValidationError as error:
            raise PipelineError(f"connection '{self.id}' has a bad extra: {error}") from None


type Lookup = Callable[[str], Connection]


def is_in_environment(conn_id: str) -> bool:
    return bool(os.environ.get(_variable(conn_id)))


def from_environment(conn_id: str) -> Connection:
    """The connection in `AIRFLOW_CONN_<ID>`, which holds a URI or JSON as for Airflow."""
    variable = _variable(conn_id)
    if not is_in_environment(conn_id):
        raise PipelineError(f"connection '{conn_id}' is not defined: set {variable}")
    text = os.environ[variable].strip()
    try:
        fields = _json_fields(text) if text.startswith("{") else _uri_fields(text)
        if isinstance(fields.get("extra"), str):
            fields["extra"] = json.loads(fields["extra"] or "{}")
        kind = str(fields.get("conn_type") or "").replace("-", "_")
        fields |= {"id": conn_id, "type": "postgres" if kind == "postgresql" else kind}
        given = {name: value for name, value in fields.items() if value not in (None, "")}
        return msgspec.convert(given, Connection, strict=False)
    except ValueError, msgspec.ValidationError:
        # The parsers' own messages can quote the password.
        raise PipelineError(
            f"{variable} is not a valid connection: write a JSON object, or a URI such as "
            "type://login:password@host:port/schema?key=value with each part percent-encoded"
        ) from None


def _variable(conn_id: str) -> str:
    return f"AIRFLOW_CONN_{conn_id.upper()}"


def _json_fields(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(text)
    return _uri_fields(fields["uri"]) if fields.get("uri") else fields


def _uri_fields(uri: str) -> dict[str, Any]:
    kind, *protocols, rest = uri.split("://")  # The host may have its own: http://https://host
    if len(protocols) > 1 or any(mark in "".join(protocols) for mark in "@:"):
        raise ValueError("too many schemes")
    parts = urlsplit(f"//{rest}")
    host = unquote(parts.hostname or "")
    if "/" in host:  # A socket's path, whose case matters.
        host = unquote(parts.netloc.rpartition("@")[2].partition(":")[0])
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    return {
        "conn_type": kind.lower(),
        "host": host and "://".join([*protocols, host]),
        "port": parts.port,
        "login": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "schema": unquote(parts.path[1:]),
        "extra": query.get("__extra__", {key: _json_or_text(v) for key, v in query.items()}),
    }


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
