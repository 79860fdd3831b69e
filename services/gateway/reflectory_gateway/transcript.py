"""Code each of a counselor's sentences, and sum them up as MITI 4 does."""

import re
from collections.abc import Iterator

from reflectory_gateway.response_kind import kind_of, says_nothing
from reflectory_gateway.upstream import Upstream
from reflectory_shared.dialogue import (
    Code,
    Measure,
    Rating,
    Sentence,
    TranscriptReply,
    TranscriptSummary,
    latest_words,
)
from reflectory_shared.errors import InvalidRequestError
from reflectory_shared.inner import Triple
from reflectory_shared.rubric import Level, level_of
from reflectory_shared.wire import Turn
from reflectory_shared.words import words_of

MAX_SENTENCES = 5000
MIN_WORDS = 3
CODES: dict[Level, Code] = {
    "complex": "complex_reflection",
    "simple": "simple_reflection",
    "non_reflection": "other",
}

_END = re.compile(
    r"(?:(?<=[.!?])|(?<=[.!?][\"'”)]))"
    r"(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b\w\.\w\.)(?<!\.\.)\s+|\n+"
)
_ASKS = re.compile(r"\?[\"'”)!\s]{0,5}$")
_INVITES = re.compile(r"((so|and|well|now|ok|okay|please|um|uh) )*(tell me|say more|describe)\b")


async def code(turns: list[Turn], upstream: Upstream) -> TranscriptReply:
    sentences, waiting = [], []
    for at, text, said in _sentences(turns):
        asks = _asks(text)
        sentences.append(
            Sentence(turn=at, text=text, code="question" if asks else "other", depth=None)
        )
        if len(sentences) > MAX_SENTENCES:
            raise InvalidRequestError(f"turns: the counselor may have {MAX_SENTENCES:,} sentences.")
        if said and not (asks or says_nothing(text) or len(words_of(text)) < MIN_WORDS):
            waiting.append((sentences[-1], Triple(question="", response=said, reflection=text)))
    depths = await upstream.depths([triple for _, triple in waiting])
    for (sentence, _), found in zip(waiting, depths, strict=True):
        sentence.depth = round(found.depth or 0.0, 4)
        sentence.code = CODES[level_of(sentence.depth)]
    models = {"pair": depths[0].model} if depths else {}
    return TranscriptReply(sentences=sentences, summary=_summary(sentences), models=models)


def _sentences(turns: list[Turn]) -> Iterator[tuple[int, str, str]]:
    """Each with its turn's place, and what the client last said."""
    said: list[str] = []
    for at, turn in enumerate(turns):
        if turn.speaker == "client":
            said = latest_words(said, turn.text)
        else:
            context = " ".join(said)[-4000:]
            texts = (text.strip() for text in _END.split(turn.text))
            yield from ((at, text, context) for text in texts if words_of(text))


def _asks(text: str) -> bool:
    """A full stop is believed. With no mark at all, the order of the words has to tell."""
    if _ASKS.search(text) or _INVITES.match(" ".join(words_of(text))):
        return True
    return not text.endswith((".", "!")) and kind_of(text) == "question"


def _summary(sentences: list[Sentence]) -> TranscriptSummary:
    codes = [sentence.code for sentence in sentences]
    counts: dict[str, int] = {code: codes.count(code) for code in ("question", *CODES.values())}
    reflections = counts["complex_reflection"] + counts["simple_reflection"]
    return TranscriptSummary(
        counts=counts,
        complex_share=_measure(counts["complex_reflection"], reflections, fair=0.4, good=0.5),
        reflections_to_questions=_measure(reflections, counts["question"], fair=1, good=2),
    )


def _measure(count: int, per: int, fair: float, good: float) -> Measure:
    if not per:
        return Measure(value=None, rating=None, fair=fair, good=good)
    value = count / per
    rating: Rating = "good" if value >= good else "fair" if value >= fair else "below_fair"
    return Measure(value=round(value, 4), rating=rating, fair=fair, good=good)
