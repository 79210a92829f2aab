"""A user's own read-only query."""

from retally.pipeline.plan import Pipeline
from retally.pipeline.sql import translate_query


def translate(pipeline: Pipeline, query: str) -> str:
    """Hive SQL as the pipeline's warehouse must be given it. Anything but a SELECT is refused."""
    return translate_query(query, pipeline.catalog, pipeline.dialect, pipeline.database).sql
