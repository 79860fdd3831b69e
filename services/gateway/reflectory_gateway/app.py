"""The public routes."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from importlib.metadata import version
from typing import Annotated, Any

import httpx
from fastapi import Body, FastAPI
from pydantic import BeforeValidator

from reflectory_gateway import examples, loop, scoring, screening
from reflectory_gateway.body_limit import BodyLimit
from reflectory_gateway.upstream import Upstream
from reflectory_shared.service import create_service, documented
from reflectory_shared.settings import Settings
from reflectory_shared.wire import (
    Item,
    ReflectReply,
    ReflectRequest,
    RewriteRequest,
    ScoreReply,
    ScoreRequest,
    ScreenItem,
    ScreenReply,
    ScreenRequest,
)

ERRORS = documented(413, 422, 502, 503, 504)


def _as_list(body: Any) -> Any:
    """A bare item counts as a list of one."""
    bare = isinstance(body, dict) and "items" not in body and body.keys() & Item.model_fields
    return {"items": [body]} if bare else body


ReflectBody = Annotated[ReflectRequest, Body(openapi_examples=examples.REFLECT)]
RewriteBody = Annotated[RewriteRequest, Body(openapi_examples=examples.REWRITE)]
ScreenBody = Annotated[
    ScreenRequest,
    BeforeValidator(_as_list, json_schema_input_type=ScreenRequest | ScreenItem),
    Body(openapi_examples=examples.SCREEN),
]
ScoreBody = Annotated[
    ScoreRequest,
    BeforeValidator(_as_list, json_schema_input_type=ScoreRequest | Item),
    Body(openapi_examples=examples.SCORE),
]


def load_app(settings: Settings) -> FastAPI:
    """A gateway whose services are across a network. No proxy variable diverts a client's text."""
    generator = httpx.AsyncClient(base_url=str(settings.generator_url), trust_env=False)
    rqc = httpx.AsyncClient(base_url=str(settings.rqc_url), trust_env=False)
    return create_app(settings, generator, rqc)


def create_app(settings: Settings, generator: httpx.AsyncClient, rqc: httpx.AsyncClient) -> FastAPI:
    upstream = Upstream(generator, rqc, settings.backend_timeout_s)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with aclosing(upstream):
            yield

    app = create_service(
        upstream.check,
        title="Reflectory",
        summary="Writes and scores motivational-interviewing reflections. Not a medical device.",
        version=version("reflectory"),
        redoc_url=None,
        lifespan=lifespan,
    )
    app.add_middleware(BodyLimit)

    @app.post("/reflect", tags=["Reflections"], responses=ERRORS)
    async def reflect(request: ReflectBody) -> ReflectReply:
        """Write candidates until the filter passes one. Branch on the reply's `status`."""
        return await loop.reflect(request, upstream, settings)

    @app.post("/rewrite", tags=["Reflections"], responses=ERRORS)
    async def rewrite(request: RewriteBody) -> ReflectReply:
        """Turn a draft, such as advice or a question, into a reflection on the same subject."""
        return await loop.reflect(request, upstream, settings, draft=request.reflection)

    @app.post("/screen", tags=["Safety"], responses=ERRORS)
    async def screen(request: ScreenBody) -> ScreenReply:
        """Check for signs of suicide, self-harm or an overdose. It is no clinical protocol."""
        return await screening.screen(request.items, upstream, settings)

    @app.post("/score", tags=["Reflections"], responses=ERRORS)
    async def score(request: ScoreBody) -> ScoreReply:
        """Score reflections that were written elsewhere."""
        return await scoring.score(request.items, upstream, settings)

    return app
