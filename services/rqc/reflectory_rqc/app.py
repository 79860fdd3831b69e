"""The RQC service: the filter's verdict and a depth for each triple, and the crisis screen."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from fastapi import FastAPI

from reflectory_rqc.cache import cached
from reflectory_rqc.depth import DepthScorer
from reflectory_rqc.encoder import batches, fits
from reflectory_rqc.filter import Filter
from reflectory_rqc.language import is_foreign
from reflectory_rqc.screen import Screen, windows
from reflectory_shared.batching import Batcher
from reflectory_shared.inner import (
    Classified,
    ClassifyRequest,
    DepthRequest,
    Depths,
    Risk,
    RiskRequest,
    Risks,
    Triple,
    Verdict,
)
from reflectory_shared.runtime import in_turn
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings
from reflectory_shared.store import Store

T = TypeVar("T")


def load_app(settings: Settings) -> FastAPI:
    return create_app(Filter(settings), DepthScorer(settings), Screen(settings), settings)


def create_app(quality: Filter, pair: DepthScorer, screen: Screen, settings: Settings) -> FastAPI:
    store = Store(settings)
    verdicts_of = _queued("filter", quality.classify, settings)
    depths_of = _queued("depth", pair.depths, settings)
    risks_of = _queued("screen", screen.risks, settings)

    async def check() -> None:
        """The models were loaded, and ran once, before the service began to listen."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with aclosing(store):
            yield

    app = create_service("rqc", check, lifespan=lifespan)

    @app.post("/classify")
    async def classify(request: ClassifyRequest) -> Classified:
        async def score(triples: list[Triple]) -> list[Verdict]:
            verdicts = await verdicts_of(triples)
            if request.depth:
                for verdict, depth in zip(verdicts, await depths_of(triples), strict=True):
                    verdict.add(depth)
            return verdicts

        models = quality.models | ({"pair": pair.name} if request.depth else {})
        bases = settings.rqc_base, settings.nli_base, settings.pair_base
        version = repr((app.version, models, bases, settings.precision))
        verdicts = await cached(score, request.triples, version, store, settings.cache_ttl_s)
        return Classified(verdicts=verdicts, models=models)

    @app.post("/depth")
    async def depth(request: DepthRequest) -> Depths:
        return Depths(depths=await depths_of(request.triples))

    @app.post("/risk")
    async def risk(request: RiskRequest) -> Risks:
        def read() -> list[tuple[list[Triple], bool]]:
            return [
                (windows(i.question, i.response), is_foreign(i.response)) for i in request.items
            ]

        texts = await asyncio.to_thread(read)
        found = iter(await risks_of(list(chain.from_iterable(parts for parts, _ in texts))))
        risks = [Risk(risk=max(islice(found, len(own))), foreign=other) for own, other in texts]
        return Risks(risks=risks, model=screen.name)

    return app


def _queued(
    name: str, model: Callable[[list[Triple]], list[T]], settings: Settings
) -> Callable[[list[Triple]], Awaitable[list[T]]]:
    batcher = Batcher[Triple, T](name, lambda b: in_turn(partial(model, b)), fits, settings)

    async def run(triples: list[Triple]) -> list[T]:
        """One batch is queued at a time, so a long list does not hold up a live reflection."""
        results: dict[int, T] = {}
        for batch in batches(triples):
            found = await batcher.submit([triples[at] for at in batch])
            results.update(zip(batch, found, strict=True))
        return [results[at] for at in range(len(triples))]

    return run
