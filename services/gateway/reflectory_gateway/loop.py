"""Screen, generate, classify, and on a rejection draw new primers and try again."""

import random
import secrets

from reflectory_gateway import history
from reflectory_gateway.response_kind import kind_of
from reflectory_gateway.rules import broken_rules
from reflectory_gateway.scoring import classify, to_score
from reflectory_gateway.screening import screen
from reflectory_gateway.upstream import Upstream
from reflectory_shared.inner import Generated, GenerateRequest, Verdict
from reflectory_shared.settings import Settings
from reflectory_shared.wire import Candidate, OnReject, ReflectReply, ReflectRequest, ScreenItem


async def reflect(
    request: ReflectRequest, upstream: Upstream, settings: Settings, draft: str = ""
) -> ReflectReply:
    seed = secrets.randbits(31) if request.seed is None else request.seed
    seeds = random.Random(seed)
    candidates: list[Candidate] = []
    stop, models = await _screen(request, upstream, settings)
    earlier = history.earlier(request, history.GENERATOR_CHARACTERS)
    for _ in range(0 if stop else request.max_attempts):
        order = _order(request, earlier.turns, draft, candidates, seeds.getrandbits(31))
        written = await upstream.generate(order)
        written.truncated |= earlier.cut
        classified = await classify([(request, written.reflection)], upstream, settings)
        models |= {"generator": written.model, **classified.models}
        candidates.append(_judge(request, written, classified.verdicts[0], settings.threshold))
        if candidates[-1].score.acceptable:
            break
    status, chosen = (stop, None) if stop else _choose(candidates, request.on_reject)
    lines = {"escalate": settings.crisis_message, "unsupported": settings.unsupported_message}
    return ReflectReply(
        reflection=chosen.reflection if chosen else lines.get(status, settings.fallback),
        status=status,
        response_kind=kind_of(request.response),
        attempts=len(candidates),
        score=chosen.score if chosen else None,
        candidates=candidates,
        seed=seed,
        threshold=settings.threshold,
        models=models,
    )


async def _screen(
    request: ReflectRequest, upstream: Upstream, settings: Settings
) -> tuple[str | None, dict[str, str]]:
    """The status that stops generation, if any, and the models that had a say."""
    if not settings.screen:
        return None, {}
    item = ScreenItem(question=history.asked(request), response=request.response)
    screened = await screen([item], upstream, settings)
    [result] = screened.results
    stop = "escalate" if result.escalate else "unsupported" if result.unsupported else None
    return stop, screened.models


def _order(
    request: ReflectRequest, earlier: list[str], draft: str, rejected: list[Candidate], seed: int
) -> GenerateRequest:
    return GenerateRequest(
        **request.model_dump(include={"question", "response", "primers", "style"}),
        earlier=earlier,
        draft=draft,
        avoid=[*history.last_said(request), *(candidate.reflection for candidate in rejected)],
        retry=bool(rejected),
        seed=seed,
    )


def _judge(
    request: ReflectRequest, written: Generated, verdict: Verdict, threshold: float
) -> Candidate:
    verdict.truncated |= written.truncated
    broken = broken_rules(request.response, written.reflection)
    if not written.finished:
        broken.append("malformed")
    if written.copied:
        broken.append("off_topic")
    score = to_score(verdict, broken, threshold)
    # These two leave `acceptability` alone: the reflection may be true, but is not what is wanted.
    if request.style != "any" and score.level not in (request.style, None):
        score.reasons.append("wrong_style")
    if history.repeats(request, written.reflection):
        score.reasons.append("repeats")
    score.acceptable = not score.reasons
    return Candidate(reflection=written.reflection, score=score)


def _choose(candidates: list[Candidate], on_reject: OnReject) -> tuple[str, Candidate | None]:
    if candidates[-1].score.acceptable:
        return "accepted", candidates[-1]
    if on_reject == "last":
        return "rejected", candidates[-1]
    if on_reject == "best":
        return "rejected", max(candidates, key=lambda candidate: candidate.score.acceptability)
    return "fallback", None
