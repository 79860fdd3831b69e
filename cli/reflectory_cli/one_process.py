"""All three services in one process, joined by ASGI transports instead of a network."""

import httpx
from fastapi import FastAPI

from reflectory_gateway import app as gateway
from reflectory_generator import app as generator
from reflectory_rqc import app as rqc
from reflectory_shared.settings import Settings


def load_app(settings: Settings) -> FastAPI:
    scorers = rqc.load_app(settings)  # First, since merging their adapters takes spare memory.
    return join(settings, generator.load_app(settings), scorers)


def join(settings: Settings, generator_app: FastAPI, rqc_app: FastAPI) -> FastAPI:
    return gateway.create_app(settings, _client(generator_app), _client(rqc_app))


def _client(app: FastAPI) -> httpx.AsyncClient:
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://in-process")
