"""What all the services answer alike: /health, /ready, /metrics and errors."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from reflectory_shared import metrics
from reflectory_shared.abandoned import DropAbandoned
from reflectory_shared.errors import InvalidRequestError, ReflectoryError
from reflectory_shared.logs import Observe, log, where
from reflectory_shared.problems import MEDIA_TYPE, Problem, invalid


def create_service(
    name: str,
    check: Callable[[], Awaitable[None]],
    guards: Sequence[Middleware] = (),
    *,
    measured: bool = True,
    **options: Any,
) -> FastAPI:
    """A FastAPI app. `check` raises UnavailableError while the service cannot do its job.

    `guards` see a request before its body is read, and may raise a ReflectoryError.
    """
    layers = [Middleware(Observe, name), Middleware(_CatchAll), *guards, Middleware(DropAbandoned)]
    # FastAPI's own logs quote exception messages.
    app = FastAPI(
        telemetry={"logs": False}, middleware=layers, version=version("reflectory"), **options
    )

    @app.get("/health", tags=["Operations"])
    async def health() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @app.get("/ready", tags=["Operations"], responses=documented(503))
    async def ready() -> dict[str, str]:
        """The models, and any services behind this one, can serve."""
        await check()
        return {"status": "ready"}

    async def read_metrics() -> PlainTextResponse:
        """Prometheus metrics."""
        return PlainTextResponse(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    if measured:
        app.get(
            "/metrics",
            tags=["Operations"],
            response_class=PlainTextResponse,
            responses=documented(401),
        )(read_metrics)

    @app.exception_handler(RequestValidationError)
    async def on_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return problem_response(_explain(error))

    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == 400:  # FastAPI's answer to a body that json.loads gave up on.
            detail = "body: not UTF-8 JSON, or nested too deeply, or a number is too long."
            return problem_response(InvalidRequestError(detail))
        code = HTTPStatus(error.status_code).name.lower()
        problem = Problem.of(error.status_code, code, error.detail)
        if error.status_code == 405:  # Starlette names the methods of only one of a path's routes.
            for path, methods in app.openapi()["paths"].items():
                if compile_path(path)[0].match(request.url.path):
                    return _respond(problem, {"Allow": ", ".join(methods).upper()})
        return _respond(problem, error.headers)

    return app


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's errors, for the OpenAPI document."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {s: {"description": HTTPStatus(s).phrase, "content": content} for s in statuses}


def problem_response(error: ReflectoryError) -> JSONResponse:
    headers = {} if error.retry_after is None else {"Retry-After": str(error.retry_after)}
    if error.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    return _respond(Problem.of(error.status, error.code, error.detail, error.transient), headers)


def _respond(problem: Problem, headers: Mapping[str, str] | None) -> JSONResponse:
    metrics.ERRORS.labels(problem.code).inc()
    return JSONResponse(problem.model_dump(), problem.status, headers, MEDIA_TYPE)


def _explain(error: RequestValidationError) -> InvalidRequestError:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        cause, position = first["ctx"]["error"], first["loc"][1]
        return InvalidRequestError(f"body: broken JSON at character {position}: {cause}")
    if isinstance(error.body, bytes):
        return InvalidRequestError("body: send JSON, with Content-Type: application/json")
    return invalid({**fault, "loc": fault["loc"][1:]} for fault in error.errors())


class _CatchAll:
    """Answer any exception with a problem document. An unexpected one's message is never shown."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except ReflectoryError as error:
            if scope["type"] != "http":
                raise
            if error.status >= 500:
                log.warning("%s: %s", error.code, error.detail)
            await problem_response(error)(scope, receive, send)
        except Exception as error:
            if scope["type"] != "http":
                raise
            kind = type(error).__name__
            log.error("%s", where(error))
            await problem_response(ReflectoryError(f"Unexpected {kind}."))(scope, receive, send)
