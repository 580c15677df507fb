"""The HTTP interface. It knows nothing of Ray.

Each model's replicas run this app with their own worker. One more copy, with none, answers
everything that is not a picture.
"""

import hmac
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.types import ASGIApp, Receive, Scope, Send

from components.images import media_type
from components.inference.dehazer import MAX_STRENGTH
from serving.problems import answer_errors_as_problems, documented
from serving.uploads import read_upload
from serving.worker import Worker

PAGES = Path(__file__).with_name("pages")
FILE = {"type": "string", "format": "binary"}
FORM = {"type": "object", "properties": {"image": FILE, "infrared": FILE}, "required": ["image"]}
BODY = {"image/*": {"schema": FILE}, "multipart/form-data": {"schema": FORM}}
NO_TOKEN = documented({401: "No token, or a wrong one"})
REFUSALS = {
    400: "The image is empty or corrupt",
    413: "Too many bytes or pixels",
    415: "Not an image format",
    422: "A bad parameter, or no infrared frame for a model that needs one",
}


class Directory(Protocol):
    """The deployed models."""

    async def readiness(self) -> dict[str, bool]: ...
    async def describe(self, name: str) -> dict[str, Any] | None: ...
    async def metrics(self) -> str: ...


def create_app(directory: Directory, token: str | None, worker: Worker | None = None) -> ASGIApp:
    # FastAPI's own documentation pages load their scripts from other hosts.
    app = FastAPI(title="Unhaze", version=version("unhaze"), docs_url=None, redoc_url=None)
    answer_errors_as_problems(app)
    authorised = Depends(_authoriser(token))
    app.include_router(
        _model_routes(directory, worker), dependencies=[authorised], responses=NO_TOKEN
    )

    @app.get(
        "/metrics", dependencies=[authorised], response_class=PlainTextResponse, responses=NO_TOKEN
    )
    async def metrics() -> str:
        """Requests, latency, queues and replicas, for Prometheus."""
        return await directory.metrics()

    @app.get("/health/live")
    async def live() -> dict[str, str]:
        return {"status": "live"}

    @app.get("/health/ready", responses=documented({503: "A model has not warmed up"}))
    async def ready() -> dict[str, str]:
        if waiting := [name for name, warm in (await directory.readiness()).items() if not warm]:
            raise HTTPException(503, f"Not ready: {', '.join(waiting)}.")
        return {"status": "ready"}

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def page() -> bytes:
        return (PAGES / "index.html").read_bytes()

    @app.get("/docs", response_class=HTMLResponse, include_in_schema=False)
    def docs() -> bytes:
        return (PAGES / "docs.html").read_bytes()

    return _unmounted(app)


def _authoriser(token: str | None) -> Callable[..., Awaitable[None]]:
    bearer = HTTPBearer(auto_error=False)

    async def authorise(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
    ) -> None:
        if token and not (
            given and hmac.compare_digest(given.credentials.encode(), token.encode())
        ):
            detail = "Send the token as 'Authorization: Bearer TOKEN'."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    return authorise


def _model_routes(directory: Directory, worker: Worker | None) -> APIRouter:
    routes = APIRouter(prefix="/v1/models", responses=documented({404: "No such model"}))

    async def absent(name: str) -> HTTPException:
        names = ", ".join(await directory.readiness()) or "none"
        return HTTPException(404, f"There is no model '{name}' here. There are: {names}.")

    @routes.get("")
    async def list_models() -> dict[str, list[dict[str, Any]]]:
        """Every model's version, inputs, limits, metrics and data version."""
        names = [name for name, warm in (await directory.readiness()).items() if warm]
        return {"models": [facts for name in names if (facts := await directory.describe(name))]}

    @routes.get("/{name}")
    async def show_model(name: str) -> dict[str, Any]:
        """One model's version, inputs, limits, metrics and data version."""
        if facts := await directory.describe(name):
            return facts
        raise await absent(name)

    @routes.post(
        "/{name}/dehaze",
        response_class=Response,
        responses={
            200: {"description": "The dehazed image", "content": {"image/*": {"schema": FILE}}},
            429: {"description": "The queue is full; try again after Retry-After seconds"},
            **documented(REFUSALS),
        },
        openapi_extra={"requestBody": {"required": True, "content": BODY}},
    )
    async def dehaze(
        name: str,
        request: Request,
        format: Annotated[str | None, Query(description="By default, the request's")] = None,
        strength: Annotated[
            float, Query(ge=0, le=MAX_STRENGTH, description="0 changes nothing")
        ] = 1,
    ) -> Response:
        """Dehaze the image in the body, or the `image` and `infrared` files of a form."""
        if worker is None:
            raise await absent(name)
        if format is not None:
            media_type(format)
        return await worker.answer(await read_upload(request, worker.max_bytes), format, strength)

    return routes


def _unmounted(app: ASGIApp) -> ASGIApp:
    """Ray mounts each model's app under its route, but the routes here are whole paths."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, "root_path": ""}, receive, send)

    return wrapped
