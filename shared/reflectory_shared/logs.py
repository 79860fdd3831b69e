"""JSON logs, with a line for each request. None holds a client's words."""

import json
import logging
import time
import traceback
from datetime import UTC, datetime

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reflectory_shared import context, metrics

ABANDONED = 499
PROBES = ("/health", "/ready", "/metrics")

log = logging.getLogger("reflectory")


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    for name in ("reflectory", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)


def where(error: BaseException) -> str:
    """An exception's kind and traceback, without its message, which may quote a client."""
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "message": record.getMessage(),
            "request_id": context.request_id.get(),
            "exception": record.exc_info and record.exc_info[1] and where(record.exc_info[1]),
            **getattr(record, "fields", {}),
        }
        return json.dumps({key: value for key, value in line.items() if value})


class Observe:
    """Gives a request its id, then logs and times it by its route's name: a URL may hold text."""

    def __init__(self, app: ASGIApp, service: str) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        context.adopt(Headers(scope=scope))
        status, start = ABANDONED, time.perf_counter()

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)[context.ID_HEADER] = context.request_id.get()
            await send(message)

        try:
            return await self._app(scope, receive, noting)
        finally:
            seconds = time.perf_counter() - start
            route = getattr(scope.get("route"), "path", "other")
            if route not in PROBES:
                metrics.REQUEST_SECONDS.labels(route, status).observe(seconds)
                fields = {"service": self._service, "route": route, "status": status}
                log.info("request", extra={"fields": fields | {"seconds": round(seconds, 4)}})
