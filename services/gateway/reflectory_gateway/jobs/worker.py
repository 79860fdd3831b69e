"""Does a job a few items at a time. Each job is one task on the queue, which renews itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from datetime import timedelta

from docket import Docket, Perpetual, Worker
from fastapi import FastAPI

from reflectory_gateway import loop, scoring
from reflectory_gateway.jobs.bodies import Job, Outcome, ReflectItem
from reflectory_gateway.jobs.ledger import Ledger, reaching_redis
from reflectory_gateway.upstream import Upstream
from reflectory_shared import context
from reflectory_shared.errors import (
    BackendTimeoutError,
    ReflectoryError,
    SetupError,
    UnavailableError,
    UnreachableError,
)
from reflectory_shared.problems import Problem
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings
from reflectory_shared.store import Store
from reflectory_shared.wire import Item, ReflectReply, Score

ITEMS_AT_ONCE = {"score": 32, "reflect": 4}
JOBS_AT_ONCE = 2
PAUSE = timedelta(seconds=1)
LEASE = timedelta(seconds=6)  # A dead worker's job goes to another after this long.
PASSING = (UnavailableError, UnreachableError, BackendTimeoutError)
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
            job, items = await ledger.next_items(name, max(ITEMS_AT_ONCE.values()))
        if not job or job.status in ("done", "cancelled"):
            renewal.cancel()
        elif not items:
            renewal.after(PAUSE)
        else:
            outcomes = await _outcomes(job, items[: ITEMS_AT_ONCE[job.kind]], upstream, settings)
            async with reaching_redis():
                await ledger.record(job, outcomes)
    except PASSING:
        renewal.after(PAUSE)


async def _outcomes(
    job: Job, texts: list[str], upstream: Upstream, settings: Settings
) -> list[Outcome]:
    """A fault that will pass is raised, so that these items are tried again. Others are results."""

    async def alone(index: int, item: Item | ReflectItem) -> Outcome:
        result: ReflectReply | Score
        try:
            if isinstance(item, Item):
                [result] = (await scoring.score([item], upstream, settings)).results
            else:  # Time spent giving way must not cost an item its attempts.
                result = await loop.reflect(item, upstream, settings, timed=False)
        except PASSING:
            raise
        except ReflectoryError as error:
            problem = Problem.of(error.status, error.code, error.detail)
            return Outcome(index=index, id=item.id, error=problem)
        return Outcome(index=index, id=item.id, result=result)

    parse = Item.model_validate_json if job.kind == "score" else ReflectItem.model_validate_json
    tasks = [asyncio.create_task(alone(at, parse(text))) for at, text in enumerate(texts, job.done)]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _docket(settings: Settings) -> Docket:
    assert settings.redis_url
    return Docket("reflectory:queue", settings.redis_url.get_secret_value())
