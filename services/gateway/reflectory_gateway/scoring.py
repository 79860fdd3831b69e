"""From the rules and the models' verdicts to scores."""

import asyncio
from collections.abc import Sequence

from reflectory_gateway import history
from reflectory_gateway.rules import broken_rules
from reflectory_gateway.upstream import Upstream
from reflectory_shared.inner import Classified, Triple, Verdict
from reflectory_shared.rubric import Fault, level_of
from reflectory_shared.settings import Settings
from reflectory_shared.summary import summarize
from reflectory_shared.wire import Conversation, Item, Result, Score, ScoreReply


def to_score(verdict: Verdict, certain: Sequence[Fault], threshold: float) -> Score:
    """A fault that is `certain`, such as a broken rule, overrules the models."""
    acceptability = 0.0 if certain else round(verdict.acceptability, 4)
    acceptable = acceptability >= threshold
    reasons = [*dict.fromkeys(certain or [verdict.fault])]
    misstated = verdict.fault == "contradicts" and verdict.acceptability < threshold
    if misstated and "parrots" in certain:
        reasons.append(verdict.fault)  # A copy with one word changed can say the opposite.
    depth = None if verdict.depth is None else round(verdict.depth, 4)
    return Score(
        acceptable=acceptable,
        acceptability=acceptability,
        depth=depth,
        level=None if depth is None else level_of(depth),
        reasons=[] if acceptable else reasons,
        truncated=verdict.truncated,
    )


async def classify(
    replies: Sequence[tuple[Conversation, str]], upstream: Upstream, settings: Settings
) -> Classified:
    """The filter's verdicts, with a depth from the scorer that the operator chose."""
    before = [history.earlier(said, history.FILTER_CHARACTERS) for said, _ in replies]
    triples = [
        Triple(
            question=said.question,
            response=said.response,
            reflection=reflection,
            earlier=" | ".join(earlier.turns),
        )
        for (said, reflection), earlier in zip(replies, before, strict=True)
    ]
    by_judge = settings.depth_scorer == "judge"
    classified = await upstream.classify(triples, depth=not by_judge)
    for earlier, verdict in zip(before, classified.verdicts, strict=True):
        verdict.truncated |= earlier.cut
    if by_judge:
        for triple, verdict in zip(triples, classified.verdicts, strict=True):
            judged = await upstream.judge(triple)
            verdict.add(judged)
            classified.models["judge"] = judged.model
    return classified


async def score(items: list[Item], upstream: Upstream, settings: Settings) -> ScoreReply:
    classified = await classify([(item, item.reflection) for item in items], upstream, settings)
    results = []
    for item, verdict in zip(items, classified.verdicts, strict=True):
        await asyncio.sleep(0)  # A thousand long items would hold up other requests.
        broken = broken_rules(item.response, item.reflection)
        scored = to_score(verdict, broken, settings.threshold)
        results.append(Result(id=item.id, **scored.model_dump()))
    return ScoreReply(
        results=results,
        summary=summarize([result.acceptable for result in results]),
        threshold=settings.threshold,
        models=classified.models,
    )
