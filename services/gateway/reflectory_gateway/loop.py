"""Screen, generate, classify, and on a rejection draw new primers and try again."""

import asyncio

from reflectory_gateway import history, links
from reflectory_gateway.plan import Plan, best, passes
from reflectory_gateway.response_kind import kind_of
from reflectory_gateway.rules import broken_rules
from reflectory_gateway.scoring import classify, to_score
from reflectory_gateway.screening import screen
from reflectory_gateway.upstream import Upstream
from reflectory_shared import metrics
from reflectory_shared.errors import BackendTimeoutError, ReflectoryError
from reflectory_shared.inner import Generated, Verdict
from reflectory_shared.settings import Settings
from reflectory_shared.wire import (
    Candidate,
    Conversation,
    OnReject,
    ReflectReply,
    ReflectRequest,
    ScreenItem,
)


async def reflect(
    request: ReflectRequest,
    upstream: Upstream,
    settings: Settings,
    draft: str = "",
    *,
    deadline: float | None,
) -> ReflectReply:
    plan = Plan(request, draft, settings.chosen_profile)
    candidates: list[Candidate] = []
    linked: list[Candidate] = []
    try:
        async with asyncio.timeout_at(deadline):
            stop, models = await _screen(request, upstream, settings)
            while not (stop or plan.done(candidates)):
                written = await upstream.generate(plan.order(candidates))
                texts = [(plan.grounds, each.reflection) for each in written]
                classified = await classify(texts, upstream, settings)
                models |= {"generator": written[0].model, **classified.models}
                for each, verdict in zip(written, classified.verdicts, strict=True):
                    each.truncated |= plan.earlier.cut
                    candidates.append(_judge(request, each, verdict, settings.threshold))
            if (said := plan.link) and plan.can_link(candidates):
                unsafe, _ = await _screen(said, upstream, settings)  # Or it might recall a crisis.
                if not unsafe:
                    base = best(candidates)
                    longer, verdict = await links.recall(said, base, plan.seed, upstream, settings)
                    linked = [_judge(request, longer, verdict, settings.threshold)]
                    candidates += linked
    except TimeoutError:
        if not candidates:
            raise BackendTimeoutError("Time ran out before any candidate was scored.") from None
    except ReflectoryError:
        if not passes(candidates):  # Or it was only looking for a better one.
            raise

    choices = linked if passes(linked) else candidates
    status, chosen = (stop, None) if stop else _choose(choices, request.on_reject)
    _count(status, candidates)
    lines = {"escalate": settings.crisis_message, "unsupported": settings.unsupported_message}
    return ReflectReply(
        reflection=chosen.reflection if chosen else lines.get(status, settings.fallback),
        status=status,
        response_kind=kind_of(request.response),
        attempts=len(candidates),
        score=chosen.score if chosen else None,
        candidates=candidates,
        seed=plan.seed,
        threshold=settings.threshold,
        models=models,
    )


def deadline_for(request: ReflectRequest, settings: Settings) -> float:
    allowed = min(request.timeout_ms or settings.timeout_ms, settings.timeout_ms)
    return asyncio.get_running_loop().time() + allowed / 1000


async def _screen(
    request: Conversation, upstream: Upstream, settings: Settings
) -> tuple[str | None, dict[str, str]]:
    """The status that stops generation, if any, and the models that had a say."""
    if not settings.screen:
        return None, {}
    item = ScreenItem(question=history.asked(request), response=request.response)
    screened = await screen([item], upstream, settings)
    [result] = screened.results
    stop = "escalate" if result.escalate else "unsupported" if result.unsupported else None
    return stop, screened.models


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
    if passes(candidates):
        return "accepted", best(candidates)
    if on_reject == "fallback":
        return "fallback", None
    return "rejected", best(candidates) if on_reject == "best" else candidates[-1]


def _count(status: str, candidates: list[Candidate]) -> None:
    metrics.REPLIES.labels(status).inc()
    metrics.ATTEMPTS.observe(len(candidates))
    for candidate in candidates:
        for reason in candidate.score.reasons:
            metrics.FAULTS.labels(reason).inc()
