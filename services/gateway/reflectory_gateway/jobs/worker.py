"""Does a job a few items at a time. Each job is one task on the queue, which renews itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from datetime import timedelta
from itertools import takewhile

from docket import Docket, Perpetual, Worker
from fastapi import FastAPI

from reflectory_gateway import loop, scoring
from reflectory_gateway.jobs.bodies import Job, Outcome, ReflectItem
from reflectory_gateway.jobs.ledger import Ledger, reaching_redis
from reflectory_gateway.upstream import Upstream
from reflectory_shared import context
from reflectory_shared.errors import (
    ReflectoryError,
    SetupError,
    UnavailableError,
)
from reflectory_shared.problems import Problem
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings
from reflectory_shared.store import Store
from reflectory_shared.wire import Item, ReflectReply, Score

ITEMS_AT_ONCE = {"score": 32, "reflect": 4}
JOBS_AT_ONCE = 2
MAX_FAILED = 100
PAUSE = timedelta(seconds=1)
LEASE = timedelta(seconds=6)  # A dead worker's job goes to another after this long.
RENEWAL = Perpetual()

_tools: ContextVar[tuple[Ledger, Upstream, Settings]] = ContextVar("tools")


async def enqueue(job: str, settings: Settings) -> None:
    async with _docket(settings) as docket:
        await docket.add(advance, key=job)(job)


@asynccontextmanager
async def working(ledger: Ledger, upstream: Upstream, settings: Settings) -> AsyncIterator[None]:
    _tools.set((ledger, upstream, settings))
    async with _docket(settings) as docket:
        docket.register(advance)
        async with Worker(
            docket,
            concurrency=JOBS_AT_ONCE,
            redelivery_timeout=LEASE,
            reconnection_delay=PAUSE,
            scheduling_resolution=timedelta(milliseconds=50),
        ) as worker:
            running = asyncio.create_task(worker.run_forever())
            yield  # Leaving the worker lets the items in hand finish.
        await running


def load_app(settings: Settings) -> FastAPI:
    """A worker on its own, with /health, /ready and /metrics."""
    store, upstream = Store(settings), Upstream.over_network(settings)
    if not (redis := store.redis):
        raise SetupError("A worker needs REFLECTORY_REDIS_URL.")

    async def check() -> None:
        async with reaching_redis():
            await redis.ping()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        ledger = Ledger(redis, settings.job_ttl_s)
        async with aclosing(store), aclosing(upstream), working(ledger, upstream, settings):
            yield

    return create_service("worker", check, lifespan=lifespan)


async def advance(name: str, renewal: Perpetual = RENEWAL) -> None:
    ledger, upstream, settings = _tools.get()
    context.request_id.set(name)
    context.bulk.set(True)
    try:
        async with reaching_redis():
            job, texts = await ledger.next_items(name, max(ITEMS_AT_ONCE.values()))
        if not job or job.ended:
            return renewal.cancel()
        outcomes = await _outcomes(job, texts[: ITEMS_AT_ONCE[job.kind]], upstream, settings)
        if not outcomes:
            return renewal.after(PAUSE)
        async with reaching_redis():
            await ledger.record(job, outcomes)
            if job.failed >= MAX_FAILED and all(outcome.error for outcome in outcomes):
                await ledger.stop(name, "failed")  # As when a quota is spent.
    except UnavailableError:
        renewal.after(PAUSE)


async def _outcomes(
    job: Job, texts: list[str], upstream: Upstream, settings: Settings
) -> list[Outcome]:
    """Those before the first item that met a fault which will pass. Other faults are results."""

    async def attempt(index: int, item: Item | ReflectItem) -> Outcome | None:
        result: ReflectReply | Score
        try:
            if isinstance(item, Item):
                [result] = (await scoring.score([item], upstream, settings)).results
            else:  # With no deadline, time spent giving way costs an item no attempts.
                result = await loop.reflect(item, upstream, settings, deadline=None)
        except ReflectoryError as error:
            if error.transient:
                return None
            problem = Problem.of(error.status, error.code, error.detail)
            return Outcome(index=index, id=item.id, error=problem)
        return Outcome(index=index, id=item.id, result=result)

    parse = Item.model_validate_json if job.kind == "score" else ReflectItem.model_validate_json
    tries = (attempt(index, parse(text)) for index, text in enumerate(texts, job.done))
    return [outcome for outcome in takewhile(bool, await asyncio.gather(*tries)) if outcome]


def _docket(settings: Settings) -> Docket:
    assert settings.redis_url
    return Docket("reflectory:queue", settings.redis_url.get_secret_value())
