"""What a conversation's earlier turns mean for its next reflection."""

import re
from typing import NamedTuple

from reflectory_gateway.response_kind import says_nothing
from reflectory_shared.wire import MAX_QUESTION, Conversation
from reflectory_shared.words import likeness, words_of

# The filter reads all that the generator did, and more, since a person may link further back.
GENERATOR_CHARACTERS = 400
FILTER_CHARACTERS = 1000
MAX_TURNS = 200
RECENT_TURNS = 3
REPEAT_LIKENESS = 0.6
REPEAT_OPENING_WORDS = 3

_SENTENCE_END = re.compile(r"(?<=[.!?\n])\s*(?<=\s)")


class Earlier(NamedTuple):
    """What the client said before, oldest first, and whether some of it was left out."""

    turns: list[str]
    cut: bool


def earlier(conversation: Conversation, room: int) -> Earlier:
    """The latest `room` characters. Only whole sentences are kept: half of one may lose a "not"."""
    kept: list[str] = []
    for turn in reversed(conversation.history[-MAX_TURNS:]):
        if turn.speaker != "client" or says_nothing(turn.text):
            continue
        if len(turn.text) > room:
            _, *whole = _SENTENCE_END.split(turn.text[len(turn.text) - room :], maxsplit=1)
            return Earlier([*whole, *kept], cut=True)
        kept.insert(0, turn.text)
        room -= len(turn.text)
    return Earlier(kept, cut=len(conversation.history) > MAX_TURNS)


def sentences(turn: str) -> list[str]:
    return _SENTENCE_END.split(turn)


def asked(conversation: Conversation) -> str:
    """The question. A caller may have left it at the end of the history instead."""
    last = [turn.text for turn in conversation.history[-1:] if turn.speaker == "counselor"]
    return conversation.question or "".join(last)[-MAX_QUESTION:]


def last_said(conversation: Conversation) -> list[str]:
    """The counselor's latest turns."""
    turns = [turn.text for turn in conversation.history if turn.speaker == "counselor"]
    return turns[-RECENT_TURNS:]


def repeats(conversation: Conversation, reflection: str) -> bool:
    """Whether it opens as the counselor's last turn did, or is like a sentence of a recent one."""
    words, turns = words_of(reflection), last_said(conversation)
    if not (words and turns):
        return False
    said = (words_of(sentence) for turn in turns for sentence in sentences(turn))
    opens_alike = words[:REPEAT_OPENING_WORDS] == words_of(turns[-1])[:REPEAT_OPENING_WORDS]
    return opens_alike or any(likeness(words, other) >= REPEAT_LIKENESS for other in said)
