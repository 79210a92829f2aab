"""The routes that answer in JSON."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import msgspec
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, Path, Request, Response

from retally.airflow.connections import from_airflow
from retally.airflow.web.access import PipelineDep, visible_pipelines
from retally.pipeline.plan import Pipeline
from retally.query import overview as overviews
from retally.query.aggregate import aggregate as answer
from retally.query.aggregate.answer import MAX_GROUPS, Answer
from retally.query.aggregate.question import FUNCTIONS, OPTIONS
from retally.query.encoding import to_json
from retally.warehouse.connect import open_warehouse

QUERIES_AT_ONCE = 4
"""For each pipeline, in each worker process. The others queue."""

router = APIRouter()
_limiters = defaultdict[str, CapacityLimiter](lambda: CapacityLimiter(QUERIES_AT_ONCE))
_ANSWERS = (Answer, overviews.Overview, list[overviews.Bucket], overviews.Rejects)
_references, SCHEMAS = msgspec.json.schema_components(
    _ANSWERS, ref_template="#/components/schemas/{name}"
)
_FAILURES = {
    400: f"The query is wrong, or has more than {MAX_GROUPS:,} groups.",
    401: "Not logged in.",
    403: "No permission to read the pipeline's DAG.",
    404: "An unknown name. `valid` lists the known ones.",
    409: "The data cannot answer: say, the table has not run since it changed.",
    502: "The warehouse or HBase refused.",
    503: "The warehouse or HBase is unreachable or busy.",
}
_PARAMETERS = [
    *(
        {"name": name, "in": "query", "description": text, "schema": {"type": "string"}}
        for name, text in OPTIONS.items()
    ),
    {
        "name": "filters",
        "in": "query",
        "description": r"`column=value` for each filter. `\N` is NULL.",
        "schema": {"type": "object", "additionalProperties": {"type": "string"}, "default": {}},
    },
]


def _responses(answer_type: object) -> dict[int | str, dict[str, Any]]:
    content = {"application/json": {"schema": _references[_ANSWERS.index(answer_type)]}}
    return {200: {"content": content}, **{c: {"description": t} for c, t in _FAILURES.items()}}


@router.get("/")
def pipelines(names: Annotated[list[str], Depends(visible_pipelines)]) -> list[str]:
    """The pipelines that you may read."""
    return names


@router.get(
    "/{pipeline}/{table}/{function}/{field}/by/{by}",
    responses=_responses(Answer),
    openapi_extra={"parameters": _PARAMETERS},
)
async def aggregate(
    plan: PipelineDep,
    table: str,
    function: Annotated[str, Path(json_schema_extra={"enum": list(FUNCTIONS)})],
    field: Annotated[str, Path(description="A column, or `*` to count rows.")],
    by: str,
    request: Request,
) -> Response:
    """One value for each group, from the smallest rollup that gives the exact answer."""
    path, parameters = f"{table}/{function}/{field}/by/{by}", request.query_params.multi_items()
    return await _respond(plan, partial(answer, plan, path, parameters, from_airflow))


@router.get("/{pipeline}/status", responses=_responses(overviews.Overview))
async def status(plan: PipelineDep) -> Response:
    """Each table's freshness, lateness, held files and columns."""
    return await _read(plan, overviews.overview)


@router.get("/{pipeline}/{table}/restatements", responses=_responses(list[overviews.Bucket]))
async def restatements(plan: PipelineDep, table: str) -> Response:
    """The buckets that a rollup has lately written, and which of them it restated."""
    return await _read(plan, overviews.restatements, table)


@router.get("/{pipeline}/{table}/rejects", responses=_responses(overviews.Rejects))
async def rejects(plan: PipelineDep, table: str) -> Response:
    """The rows that a table rejected, with their reasons."""
    return await _read(plan, overviews.rejects, table)


async def _read(plan: Pipeline, ask: Callable[..., object], *names: str) -> Response:
    def work() -> object:
        with open_warehouse(plan, from_airflow, write=False, brief=True) as warehouse:
            return ask(warehouse, plan, *names)

    return await _respond(plan, work)


async def _respond(plan: Pipeline, work: Callable[[], object]) -> Response:
    """A query may wait for a load, so it must not take a thread that the load's heartbeat needs."""
    content = await to_thread.run_sync(lambda: to_json(work()), limiter=_limiters[plan.name])
    return Response(content, media_type="application/json")
