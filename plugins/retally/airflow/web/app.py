"""The application: its login, its pages and its errors."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from airflow.api_fastapi.core_api.security import get_user
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from retally.airflow.web import api
from retally.airflow.web.access import permitted
from retally.errors import (
    DataError,
    PipelineError,
    RetallyError,
    ServiceError,
    TransientError,
    UnknownName,
)

_HERE = Path(__file__).parent
# fastapi-offline is here for its copy of Swagger UI.
_STATIC = StaticFiles(directory=_HERE / "static", packages=[("fastapi_offline", "static")])
_STATUSES = {
    UnknownName: 404,
    PipelineError: 400,
    DataError: 409,
    TransientError: 503,
    ServiceError: 502,
}
# The page shares Airflow's origin, so a script that got into it could act as the user.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}

app = FastAPI(
    title="Retally",
    summary="Aggregates over your pipelines' tables.",
    version="1",
    dependencies=[Depends(get_user)],
    openapi_url=None,  # FastAPI's own docs would skip the login, and load from the network.
)
_pages = APIRouter(include_in_schema=False)


@app.middleware("http")
async def _add_headers(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await call_next(request)
    response.headers.update(_HEADERS)
    return response


@app.exception_handler(RetallyError)
async def _explain(_: Request, error: RetallyError) -> Response:
    code = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    valid = {"valid": error.valid} if isinstance(error, UnknownName) else {}
    return JSONResponse({"detail": str(error), **valid}, code)


@_pages.get("/docs")
def _docs() -> Response:
    return FileResponse(_HERE / "docs.html")


@_pages.get("/openapi.json")
def _openapi(request: Request) -> Response:
    schema = app.openapi()
    schema["components"].setdefault("schemas", {}).update(api.SCHEMAS)
    return JSONResponse(schema | {"servers": [{"url": request.scope["root_path"]}]})


@_pages.get("/-/static/{file:path}")
async def _static(file: str, request: Request) -> Response:
    return await _STATIC.get_response(file, request.scope)


@_pages.get("/{pipeline}/", dependencies=[Depends(permitted)])
def _page() -> Response:
    """Airflow gives every DAG the tab, so the page itself says if there is no pipeline."""
    return FileResponse(_HERE / "page.html")


app.include_router(_pages)
app.include_router(api.router)
