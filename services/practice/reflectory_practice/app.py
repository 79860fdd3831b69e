"""The web app: its pages, the guards around them and the marker behind them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reflectory import AsyncClient
from reflectory_practice.database import Database
from reflectory_practice.marking import Marker
from reflectory_practice.routes import courses, joining, public, reviews, students
from reflectory_practice.visit import SignInNeededError, Site, Visit, go_to
from reflectory_shared.body_limit import BodyLimit
from reflectory_shared.errors import NotFoundError, ReflectoryError, UnavailableError
from reflectory_shared.limiter import Limiter
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings
from reflectory_shared.store import Store

SIGN_IN_RATE = "10/15 minutes"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def load_app(settings: Settings) -> FastAPI:
    return create_app(settings, AsyncClient())


def create_app(settings: Settings, client: AsyncClient) -> FastAPI:
    database, store = Database(settings), Store(settings)

    async def check() -> None:
        """Work can be saved, with or without the gateway."""

        def ask() -> None:
            with database.transaction() as db:
                db.execute(select(1))

        await asyncio.to_thread(ask)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with aclosing(client), aclosing(store):
            marking = asyncio.create_task(Marker(database, client).run())
            yield
            marking.cancel()
            await asyncio.wait([marking])
        database.engine.dispose()

    cookies = Middleware(
        SessionMiddleware, database.keyed_hash("cookies"), "reflectory", max_age=None
    )
    guards = [Middleware(_Headers), Middleware(BodyLimit), cookies]
    app = create_service(
        "practice", check, guards, measured=False, lifespan=lifespan, openapi_url=None
    )
    visitors = Limiter("visitor", settings.pages_rate_limit, store)
    app.state.site = Site(database, client, visitors, Limiter("sign-in", SIGN_IN_RATE, store))
    app.mount("/practice/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for module in (public, joining, students, courses, reviews):
        app.include_router(module.router)
    for kind in (
        SignInNeededError,
        ReflectoryError,
        HTTPException,
        RequestValidationError,
        OperationalError,
    ):
        app.add_exception_handler(kind, _error_page)
    return app


def _error_page(request: Request, error: Exception) -> Response:
    if isinstance(error, SignInNeededError):
        return go_to(str(error))
    if isinstance(error, RequestValidationError):
        error = NotFoundError("There is no such page.")
    elif isinstance(error, OperationalError):
        error = UnavailableError("The database cannot be reached. Try again soon.", retry_after=5)
    elif isinstance(error, HTTPException):
        status, error = error.status_code, ReflectoryError(error.detail)
        error.status = status
    return Visit(request).page("error", error)


class _Headers:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if scope["scheme"] == "https" and "set-cookie" in headers:
                    headers["set-cookie"] += "; secure"
            await send(message)

        await self._app(scope, receive, guarded)
