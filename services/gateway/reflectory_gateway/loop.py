"""Generate, classify, and on a rejection draw new primers and try again."""

import random
import secrets

from reflectory_gateway.rules import broken_rules
from reflectory_gateway.scoring import classify, to_score
from reflectory_gateway.upstream import Upstream
from reflectory_shared.inner import GenerateRequest, Triple
from reflectory_shared.settings import Settings
from reflectory_shared.wire import Candidate, OnReject, ReflectReply, ReflectRequest


async def reflect(request: ReflectRequest, upstream: Upstream, settings: Settings) -> ReflectReply:
    seed = secrets.randbits(31) if request.seed is None else request.seed
    seeds = random.Random(seed)
    candidates = []
    for _ in range(request.max_attempts):
        candidate, models = await _attempt(request, seeds.getrandbits(31), upstream, settings)
        candidates.append(candidate)
        if candidate.score.acceptable:
            break
    status, chosen = _choose(candidates, request.on_reject)
    return ReflectReply(
        reflection=chosen.reflection if chosen else settings.fallback,
        status=status,
        attempts=len(candidates),
        score=chosen.score if chosen else None,
        candidates=candidates,
        seed=seed,
        threshold=settings.threshold,
        models=models,
    )


async def _attempt(
    request: ReflectRequest, seed: int, upstream: Upstream, settings: Settings
) -> tuple[Candidate, dict[str, str]]:
    exchange = {"question": request.question, "response": request.response}
    written = await upstream.generate(
        GenerateRequest(**exchange, primers=request.primers, seed=seed)
    )
    triple = Triple(**exchange, reflection=written.reflection)
    classified = await classify([triple], upstream, settings)
    [verdict] = classified.verdicts
    verdict.truncated |= written.truncated
    broken = broken_rules(request.response, written.reflection)
    if not written.finished:
        broken.append("malformed")
    if written.copied:
        broken.append("off_topic")
    score = to_score(verdict, broken, settings.threshold)
    models = {"generator": written.model, **classified.models}
    return Candidate(reflection=written.reflection, score=score), models


def _choose(candidates: list[Candidate], on_reject: OnReject) -> tuple[str, Candidate | None]:
    if candidates[-1].score.acceptable:
        return "accepted", candidates[-1]
    if on_reject == "last":
        return "rejected", candidates[-1]
    if on_reject == "best":
        return "rejected", max(candidates, key=lambda candidate: candidate.score.acceptability)
    return "fallback", None
