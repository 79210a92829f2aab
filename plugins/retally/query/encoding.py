"""Answers as JSON, spelled alike by the command line and the REST API."""

from datetime import datetime

import msgspec

_ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def to_json(value: object) -> bytes:
    return _ENCODER.encode(_plain(value))


def _plain(value: object) -> object:
    """Timestamps are spelled as in SQL."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not msgspec.UNSET}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, datetime) else value
