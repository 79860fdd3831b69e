"""Run a model over many triples, with progress."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import TypeVar

from rich.progress import track

from reflectory_generator.backend import load_backend
from reflectory_generator.judge import judge
from reflectory_rqc.depth import DepthScorer
from reflectory_rqc.encoder import batches
from reflectory_shared.inner import Triple
from reflectory_shared.settings import Settings

T = TypeVar("T")
Scorer = Callable[[list[Triple]], list[float]]


def in_order(model: Callable[[list[Triple]], list[T]], triples: Sequence[Triple]) -> list[T]:
    results: dict[int, T] = {}
    for batch in track(list(batches(triples)), "Scoring", transient=True):
        results.update(zip(batch, model([triples[at] for at in batch]), strict=True))
    return [results[at] for at in range(len(triples))]


def depth_scorer(settings: Settings) -> tuple[str, Scorer]:
    """The scorer that a gateway with these settings would use, and its name."""
    if settings.depth_scorer == "judge":
        name = f"{settings.chosen_profile.model} as the judge"
        return name, lambda triples: asyncio.run(_judged(settings, triples))
    pair = DepthScorer(settings)
    return pair.name, lambda triples: [d.depth or 0.0 for d in in_order(pair.depths, triples)]


async def _judged(settings: Settings, triples: list[Triple]) -> list[float]:
    """An answer that names no level counts as 0."""
    async with aclosing(load_backend(settings)) as backend:
        depths = [(await judge(backend, triple)).depth for triple in track(triples, "Judging")]
    print(f"No level named: {depths.count(None)} of {len(depths)}")
    return [depth or 0.0 for depth in depths]
