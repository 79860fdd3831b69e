"""All the services in one process, joined by ASGI transports instead of a network."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from reflectory import AsyncClient
from reflectory_gateway import app as gateway
from reflectory_gateway.upstream import Upstream
from reflectory_generator import app as generator
from reflectory_generator.backend import Backend, load_backend
from reflectory_generator.local import LocalBackend
from reflectory_generator.model import Model, load_model
from reflectory_generator.primers import load_primers
from reflectory_practice import app as practice
from reflectory_rqc import app as rqc
from reflectory_shared.settings import Settings

URL = "http://in-process"


def load_app(settings: Settings) -> ASGIApp:
    api = load_api(settings)
    return with_pages(api, settings) if settings.pages else api


def load_api(settings: Settings) -> FastAPI:
    scorers = rqc.load_app(settings)  # First, since merging their adapters takes spare memory.
    return join(settings, generator.load_app(settings), scorers)


def join(settings: Settings, generator_app: FastAPI, rqc_app: FastAPI) -> FastAPI:
    upstream = Upstream(_inner(generator_app), _inner(rqc_app), settings.backend_timeout_s)
    return gateway.create_app(settings, upstream, work=True)


def _inner(app: FastAPI) -> httpx.AsyncClient:
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=URL)


def client_of(api: FastAPI) -> AsyncClient:
    """It needs no key, and has no rate limit."""

    async def trusted(scope: Scope, receive: Receive, send: Send) -> None:
        await api({**scope, "state": {"caller": "in-process"}}, receive, send)

    return AsyncClient(URL, transport=httpx.ASGITransport(trusted))


def with_pages(api: FastAPI, settings: Settings) -> ASGIApp:
    pages = practice.create_app(settings, client_of(api))
    api_alone = api.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with api_alone(api), pages.router.lifespan_context(pages):
            yield

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["type"] == "http" and scope["path"].split("/")[1:2] in ([""], ["practice"])
        await (pages if is_page else api)(scope, receive, send)

    api.router.lifespan_context = lifespan
    return either


class Workbench:
    """Systems for an experiment's points. A model is loaded again only if it has changed."""

    def __init__(self) -> None:
        self._scorers: dict[bool, FastAPI] = {}
        self._models: dict[tuple[str, bool], Model] = {}

    def connect(self, settings: Settings) -> AsyncClient:
        profile = settings.chosen_profile
        if profile.entailment not in self._scorers:
            self._scorers = {profile.entailment: rqc.load_app(settings)}
        primers = load_primers(settings.primer_file)
        writer = generator.create_app(self._backend(settings), primers, profile)
        return client_of(join(settings, writer, self._scorers[profile.entailment]))

    def _backend(self, settings: Settings) -> Backend:
        profile = settings.chosen_profile
        if profile.backend != "local":
            return load_backend(settings)
        if (key := (profile.model, profile.tuned)) not in self._models:
            self._models.clear()
            self._models[key] = load_model(settings)
        return LocalBackend(settings, self._models[key])
