"""Aggregate queries. The command line and the REST API both come through here."""

from retally.clients.connections import Lookup
from retally.pipeline.plan import Pipeline
from retally.query.aggregate.answer import Answer
from retally.query.aggregate.question import Parameters, parse_question
from retally.query.aggregate.routing import from_warehouse
from retally.warehouse.connect import open_warehouse


def aggregate(pipeline: Pipeline, path: str, parameters: Parameters, connections: Lookup) -> Answer:
    """`path` is TABLE/FUNCTION/FIELD/by/FIELD, and `parameters` are its options and filters."""
    question = parse_question(pipeline, path, parameters)
    if question.store == "hbase":
        from retally.query.aggregate.hbase import from_hbase

        return from_hbase(pipeline, question, connections)
    with open_warehouse(pipeline, connections, write=False, brief=True) as warehouse:
        return from_warehouse(warehouse, pipeline, question)
