"""Link a reflection to one sentence that the client said earlier."""

import re
from itertools import pairwise

from reflectory_gateway import history
from reflectory_gateway.response_kind import kind_of
from reflectory_gateway.rules import broken_rules
from reflectory_gateway.scoring import classify
from reflectory_gateway.subjects import stems, subjects
from reflectory_gateway.upstream import Upstream
from reflectory_shared.inner import Generated, GenerateRequest, Verdict
from reflectory_shared.settings import Settings
from reflectory_shared.wire import MAX_QUESTION, Candidate, Conversation
from reflectory_shared.words import words_of

OPENING = "You mentioned"
POINTERS = {"it", "its", "that", "thats", "these", "they", "theyre", "this", "those"}
MAX_CHARACTERS = 160
NEW_STEMS = 2

_CONCLUSION = re.compile(r", (so|which|and that)\b.*")  # The model's own, and not the client's.


def related(conversation: Conversation) -> Conversation | None:
    """The sentence that shares most with this exchange and adds to it, with its question."""
    if any(OPENING.casefold() in turn.casefold() for turn in history.last_said(conversation)):
        return None  # In every turn, it would be a mannerism.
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
    return Conversation(question=_before(best, conversation), response=best) if best else None


def can_follow(base: Candidate) -> bool:
    """One that opens with "That" or "It" would seem to be about what was recalled."""
    return base.score.acceptable and POINTERS.isdisjoint(words_of(base.reflection)[:1])


async def recall(
    said: Conversation, base: Candidate, seed: int, upstream: Upstream, settings: Settings
) -> tuple[Generated, Verdict]:
    """A sentence that recalls `said`, then `base`; and the verdict on the weaker of the two."""
    order = GenerateRequest(
        question=said.question,
        response=said.response,
        primers=0,  # Or it would recall what their clients said.
        seed=seed,
        opening=OPENING,
    )
    [written] = await upstream.generate(order)
    written.reflection = _CONCLUSION.sub(".", written.reflection)
    [verdict] = (await classify([(said, written.reflection)], upstream, settings)).verdicts
    written.finished &= not broken_rules("", written.reflection.removeprefix(OPENING))
    written.reflection = f"{written.reflection.rstrip('.!')}. {base.reflection}"
    verdict.acceptability = min(verdict.acceptability, base.score.acceptability)
    verdict.depth = base.score.depth
    verdict.truncated |= base.score.truncated
    return written, verdict


def _before(sentence: str, conversation: Conversation) -> str:
    """The counselor's last sentence before the client said this one."""
    asked = ""
    for before, turn in pairwise(conversation.history[-history.MAX_TURNS :]):
        if turn.speaker == "client" and sentence in turn.text:
            asked = before.text if before.speaker == "counselor" else ""
    return history.sentences(asked.strip())[-1][-MAX_QUESTION:]
