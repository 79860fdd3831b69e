"""The public routes."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, nullcontext
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, Header, Request
from fastapi.security import HTTPBearer
from pydantic import BeforeValidator
from starlette.middleware import Middleware

from reflectory_gateway import examples, idempotency, loop, scoring, screening, transcript
from reflectory_gateway.access import Access
from reflectory_gateway.jobs import routes as jobs
from reflectory_gateway.jobs.ledger import Ledger
from reflectory_gateway.jobs.worker import working
from reflectory_gateway.upstream import Upstream
from reflectory_shared.body_limit import BodyLimit
from reflectory_shared.dialogue import TranscriptReply, TranscriptRequest
from reflectory_shared.service import create_service, documented
from reflectory_shared.settings import Settings
from reflectory_shared.store import Store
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
TranscriptBody = Annotated[TranscriptRequest, Body(openapi_examples=examples.TRANSCRIPT)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=200,
        description="A retry with the same key and body gets the same reply.",
    ),
]


def load_app(settings: Settings) -> FastAPI:
    return create_app(settings, Upstream.over_network(settings))


def create_app(settings: Settings, upstream: Upstream, *, work: bool = False) -> FastAPI:
    """With `work`, it does its own jobs too."""
    store = Store(settings)
    ledger = Ledger(store.redis, settings.job_ttl_s) if store.redis else None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        worker = working(ledger, upstream, settings) if ledger and work else nullcontext()
        async with aclosing(upstream), aclosing(store), worker:
            yield

    app = create_service(
        "gateway",
        upstream.check,
        [Middleware(Access, settings, store), Middleware(BodyLimit)],
        title="Reflectory",
        summary="Writes and scores motivational-interviewing reflections. Not a medical device.",
        redoc_url=None,
        lifespan=lifespan,
    )
    # `Access` checks the key. This only tells /docs to ask for one.
    bearer = [Depends(HTTPBearer(auto_error=False))] if settings.keys else []
    api = APIRouter(dependencies=bearer, responses=documented(401, 429))
    api.include_router(jobs.router(ledger, settings))

    async def write(
        request: ReflectRequest, draft: str, call: Request, key: str | None
    ) -> ReflectReply:
        deadline = loop.deadline_for(request, settings)
        reflecting = partial(loop.reflect, request, upstream, settings, draft, deadline=deadline)
        if not key:
            return await reflecting()
        return await idempotency.once(
            reflecting,
            request,
            f"{call.state.caller} {key}",
            store,
            keep_s=settings.idempotency_ttl_s,
            deadline=deadline,
        )

    @api.post("/reflect", tags=["Reflections"], responses=ERRORS | documented(409))
    async def reflect(
        request: ReflectBody, call: Request, key: IdempotencyKey = None
    ) -> ReflectReply:
        """Write candidates until the filter passes one. Branch on the reply's `status`."""
        return await write(request, "", call, key)

    @api.post("/rewrite", tags=["Reflections"], responses=ERRORS | documented(409))
    async def rewrite(
        request: RewriteBody, call: Request, key: IdempotencyKey = None
    ) -> ReflectReply:
        """Turn a draft, such as advice or a question, into a reflection on the same subject."""
        return await write(request, request.reflection, call, key)

    @api.post("/screen", tags=["Safety"], responses=ERRORS)
    async def screen(request: ScreenBody) -> ScreenReply:
        """Check for signs of suicide, self-harm or an overdose. It is no clinical protocol."""
        return await screening.screen(request.items, upstream, settings)

    @api.post("/score", tags=["Reflections"], responses=ERRORS)
    async def score(request: ScoreBody) -> ScoreReply:
        """Score reflections that were written elsewhere."""
        return await scoring.score(request.items, upstream, settings)

    @api.post("/transcript", tags=["Reflections"], responses=ERRORS)
    async def code_transcript(request: TranscriptBody) -> TranscriptReply:
        """Code each of a counselor's sentences, and compare the whole with MITI's thresholds."""
        return await transcript.code(request.turns, upstream)

    app.include_router(api)
    return app
