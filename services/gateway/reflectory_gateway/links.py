"""Link a reflection to one sentence that the client said earlier."""

from reflectory_gateway import history
from reflectory_gateway.response_kind import kind_of
from reflectory_gateway.scoring import classify
from reflectory_gateway.subjects import stems, subjects
from reflectory_gateway.upstream import Upstream
from reflectory_shared.inner import Generated, GenerateRequest, Verdict
from reflectory_shared.settings import Settings
from reflectory_shared.wire import Candidate, Conversation

JOINT = "you mentioned"
MAX_CHARACTERS = 160
NEW_STEMS = 2


def related(conversation: Conversation) -> str:
    """The sentence that shares most with this exchange and adds to it, or nothing."""
    if any(JOINT in turn.casefold() for turn in history.last_said(conversation)):
        return ""  # In every turn, it would be a mannerism.
    answer = subjects(conversation.response)
    exchange = answer | subjects(conversation.question)
    best, most = "", 1
    for turn in history.earlier(conversation, history.FILTER_CHARACTERS).turns:
        for sentence in history.sentences(turn):
            about = subjects(sentence)
            shared = len(about & exchange) + len(about & answer)
            if (
                shared >= most
                and len(stems(sentence) - exchange) >= NEW_STEMS
                and len(sentence) <= MAX_CHARACTERS
                and kind_of(sentence) != "question"
            ):
                best, most = sentence, shared
    return best


async def extend(
    conversation: Conversation,
    base: Candidate,
    sentence: str,
    seed: int,
    upstream: Upstream,
    settings: Settings,
) -> tuple[Generated, Verdict]:
    """`base` with a clause that recalls `sentence`, and the verdict on the weaker of the two."""
    opening = f"{base.reflection.rstrip('.!')}, and {JOINT}"
    order = GenerateRequest(
        question=conversation.question,
        response=conversation.response,
        primers=0,  # Or it would recall what their clients said.
        seed=seed,
        earlier=[sentence],
        opening=opening,
    )
    [written] = await upstream.generate(order)
    clause = JOINT.capitalize() + written.reflection.removeprefix(opening)
    classified = await classify([(Conversation(response=sentence), clause)], upstream, settings)
    [verdict] = classified.verdicts
    verdict.acceptability = min(verdict.acceptability, base.score.acceptability)
    verdict.depth = base.score.depth
    verdict.truncated |= base.score.truncated
    return written, verdict
