"""From the classifier's probabilities to scores."""

from reflectory_gateway.upstream import Upstream
from reflectory_shared.inner import Triple, Verdict
from reflectory_shared.summary import summarize
from reflectory_shared.wire import Item, Result, Score, ScoreReply


def to_score(verdict: Verdict, threshold: float) -> Score:
    acceptability = round(verdict.acceptability, 4)
    return Score(
        acceptable=acceptability >= threshold,
        acceptability=acceptability,
        truncated=verdict.truncated,
    )


async def score(items: list[Item], upstream: Upstream, threshold: float) -> ScoreReply:
    classified = await upstream.classify([Triple(**i.model_dump(exclude={"id"})) for i in items])
    results = [
        Result(id=item.id, **to_score(verdict, threshold).model_dump())
        for item, verdict in zip(items, classified.verdicts, strict=True)
    ]
    return ScoreReply(
        results=results,
        summary=summarize([result.acceptable for result in results]),
        threshold=threshold,
        models={"rqc": classified.model},
    )
