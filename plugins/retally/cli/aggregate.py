"""`retally aggregate`."""

from urllib.parse import parse_qsl, unquote

from retally.cli.connections import find_connection
from retally.cli.output import print_json
from retally.pipeline.load import load_pipeline
from retally.query import aggregate as queries


def aggregate(path: str, query: str) -> None:
    route, _, parameters = query.partition("?")
    pairs = parse_qsl(parameters, keep_blank_values=True)
    print_json(queries.aggregate(load_pipeline(path), unquote(route), pairs, find_connection))
