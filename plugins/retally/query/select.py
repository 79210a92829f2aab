"""A user's own read-only query."""

from retally.pipeline.compile_phoenix import refuse_reading
from retally.pipeline.plan import Pipeline
from retally.pipeline.sql import translate_query


def translate(pipeline: Pipeline, query: str) -> str:
    """Hive SQL as the pipeline's warehouse must be given it. Anything but a SELECT is refused."""
    translated = translate_query(query, pipeline.catalog, pipeline.dialect, pipeline.database)
    relations = (relation for table in pipeline.tables.values() for relation in table.relations)
    refuse_reading(relation for relation in relations if relation.name in translated.tables)
    return translated.sql
