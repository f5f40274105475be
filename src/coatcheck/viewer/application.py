"""The FastAPI application. It checks no token: it is served only behind a `ViewerGuard`."""

from collections.abc import Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from coatcheck.model.errors import CoatcheckError, ConfigError, NotFoundError, StoreError, VaultError, describe
from coatcheck.model.jsonio import JsonObject
from coatcheck.viewer import (
    api,
    chat_routes,
    page_data,
    record_routes,
    secret_routes,
    session_routes,
    task_api,
    task_routes,
)
from coatcheck.viewer.routing import Failure, json_response
from coatcheck.viewer.sources import ViewerSources

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUSES = ((NotFoundError, 404), (StoreError | VaultError | ConfigError, 503), (CoatcheckError, 400))
_ROUTING_CAUSES = {404: "no such route. /api/v1/openapi.json lists them", 405: "this route does not take that method"}


def create_app(open_sources: Callable[[], ViewerSources]) -> FastAPI:
    app, schemas = _with_routes(describe_private=False)
    app.state.open_sources = open_sources
    for kind in (CoatcheckError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _failure)
    files = {
        path.relative_to(_STATIC).as_posix(): (path.read_bytes(), _MEDIA_TYPES[path.suffix])
        for path in _STATIC.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }

    @app.get("/static/{name:path}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in files:
            raise NotFoundError("no such file")
        return Response(files[name][0], media_type=files[name][1])

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return await static("index.html")

    @app.get("/api/v1/openapi.json", include_in_schema=False)
    def description() -> Response:
        return json_response(_description(app, schemas))

    return app


def whole_description() -> JsonObject:
    """The OpenAPI description with the page's private routes too. scripts/viewer-types makes the page's types of it."""
    return _description(*_with_routes(describe_private=True))


def _with_routes(*, describe_private: bool) -> tuple[FastAPI, JsonObject]:
    """The application, and the schemas that its described routes refer to."""
    app = FastAPI(
        title="coatcheck",
        version="1",
        description="Sessions, masking records, secrets and tasks. Times are seconds since the epoch.",
        openapi_url=None,
        redirect_slashes=False,
    )
    schemas: JsonObject = {}
    for module in (api, task_api, page_data, session_routes, record_routes, secret_routes, chat_routes, task_routes):
        module.routes.install(app, schemas, describe=module.routes.is_public or describe_private)
    return app, schemas


def _description(app: FastAPI, schemas: JsonObject) -> JsonObject:
    components = {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    return app.openapi() | {"components": components, "security": [{"token": []}]}


async def _failure(_: Request, error: Exception) -> Response:
    """No cause repeats what was sent, which may be a pasted secret."""
    if isinstance(error, RequestValidationError):
        causes = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors()[:5])
        return json_response(Failure("; ".join(causes)), 400)
    if isinstance(error, HTTPException):
        response = json_response(Failure(_ROUTING_CAUSES.get(error.status_code, error.detail)), error.status_code)
        response.headers.update(error.headers or {})
        return response
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)
    return json_response(Failure("internal error: " * (status == 500) + describe(error)), status)
