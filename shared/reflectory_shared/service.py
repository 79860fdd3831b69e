"""What all three services answer alike: /health, /ready and errors."""

import logging
import traceback
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from reflectory_shared.abandoned import DropAbandoned
from reflectory_shared.errors import InvalidRequestError, ReflectoryError
from reflectory_shared.problems import MEDIA_TYPE, Problem, invalid

log = logging.getLogger("reflectory")


def create_service(check: Callable[[], Awaitable[None]], **options: Any) -> FastAPI:
    """A FastAPI app. `check` raises UnavailableError while the service cannot do its job."""
    app = FastAPI(telemetry={"logs": False}, **options)  # Those logs quote exception messages.
    app.add_middleware(_CatchAll)
    app.add_middleware(DropAbandoned)

    @app.get("/health", tags=["Operations"])
    async def health() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @app.get("/ready", tags=["Operations"], responses=documented(503))
    async def ready() -> dict[str, str]:
        """The models, and any services behind this one, can serve."""
        await check()
        return {"status": "ready"}

    @app.exception_handler(ReflectoryError)
    async def on_error(request: Request, error: ReflectoryError) -> JSONResponse:
        if error.status >= 500:
            log.warning("%s: %s", error.code, error.detail)
        return problem_response(error)

    @app.exception_handler(RequestValidationError)
    async def on_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return problem_response(_explain(error))

    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == 400:  # FastAPI's answer to a body that json.loads gave up on.
            detail = "body: not UTF-8 JSON, or nested too deeply, or a number is too long."
            return problem_response(InvalidRequestError(detail))
        code = HTTPStatus(error.status_code).name.lower()
        return _respond(Problem.of(error.status_code, code, error.detail), error.headers)

    return app


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's errors, for the OpenAPI document."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {s: {"description": HTTPStatus(s).phrase, "content": content} for s in statuses}


def problem_response(error: ReflectoryError) -> JSONResponse:
    headers = None if error.retry_after is None else {"Retry-After": str(error.retry_after)}
    return _respond(Problem.of(error.status, error.code, error.detail), headers)


def _respond(problem: Problem, headers: Mapping[str, str] | None) -> JSONResponse:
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
    """Log where an unexpected exception arose but not its message, which may quote a client."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            if scope["type"] != "http":
                raise
            kind = type(error).__name__
            log.error("%s\n%s", kind, "".join(traceback.format_tb(error.__traceback__)))
            await problem_response(ReflectoryError(f"Unexpected {kind}."))(scope, receive, send)
