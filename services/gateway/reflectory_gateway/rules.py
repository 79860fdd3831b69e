"""Faults that need no model. Each rule fires only where it is sure, and leaves the rest."""

import re

from reflectory_shared.rubric import Fault
from reflectory_shared.words import likeness, unquoted, words_of

PARROT_WORDS = 4
PARROT_LIKENESS = 0.7
PARROT_NEW_WORDS = 2

_DANGLING = re.compile(
    r"([,;:(]|\b(a|an|the|and|but|or|because|although|unless|until|whether|your|their|every|than))"
    r"(\.\.+|[\s…\u2013\u2014-]*)$"
)
_QUOTED = re.compile(r"""["“].*?["”]|(?<!\w)['\u2018].*?['\u2019](?!\w)""")
_FIRST_PERSON = re.compile(r"\b(i|im|ive|my|myself|part of me)\b")
_SECOND_PERSON = re.compile(r"\byou(r|rs|re|ve|d|ll|rself)?\b|\b(u|ur)\b")
# What a counselor says of themselves: "I hear", "I'm getting a sense", "if I have it right".
_LISTENING = re.compile(
    r"\b(if i|my (sense|guess|understanding|impression|pleasure|question)|(i|im|ive)( \w+)? "
    r"(hear|sens|see|get|got|gather|pick|notic|understand|imagin|wonder|guess|bet|suspect|take it"
    r"|follow|listen|appreciat|respect|glad|sorry|sure|tell|here)\w*)\b"
)
_ASKS = re.compile(r"[?\uff1f][\s!)]*$")
_SHORT_NEGATION = re.compile(r"\b(do|does|did|is|are|was|were|have|has|had|\w+ld)nt\b")
_NEGATION = re.compile(r"\b(no|not|never)\b")
_OPENER = re.compile(
    r"^(so |and |well |ok |okay )*((it )?(sounds|seems) (like|as if|as though|that) "
    r"|(what )?(i hear|im hearing) (you saying )?(is )?(that )?|youre saying (that )?)?"
)
_SAID_BACK = {
    "i": "you",
    "me": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
    "am": "are",
    "was": "were",
    "im": "you are",
    "youre": "you are",
    "ive": "you have",
    "youve": "you have",
    "id": "youd",
    "ill": "youll",
    "cant": "can not",
    "cannot": "can not",
    "wont": "will not",
}


def broken_rules(response: str, reflection: str) -> list[Fault]:
    reflection = unquoted(reflection)
    rules: dict[Fault, object] = {
        "malformed": not words_of(reflection)
        or _DANGLING.search(reflection)
        or _speaks_as_the_client(reflection),
        "question": _ASKS.search(reflection),
        "parrots": _parrots(_turned(response), _turned(reflection)),
    }
    return [fault for fault, broken in rules.items() if broken]


def _speaks_as_the_client(reflection: str) -> bool:
    """It says "I" or "my" outside quotation marks, and never turns to the client."""
    words = " ".join(words_of(_QUOTED.sub("", reflection)))
    addressed = _SECOND_PERSON.search(words) or _LISTENING.search(words)
    return bool(_FIRST_PERSON.search(words)) and not addressed


def _parrots(said: list[str], echoed: list[str]) -> bool:
    return (
        len(said) >= PARROT_WORDS
        and likeness(said, echoed) >= PARROT_LIKENESS
        and len(set(echoed) - set(said)) <= PARROT_NEW_WORDS
        and len(_NEGATION.findall(" ".join(said))) == len(_NEGATION.findall(" ".join(echoed)))
    )


def _turned(text: str) -> list[str]:
    """The words after any opener, as they would be said back to the speaker."""
    words = _SHORT_NEGATION.sub(r"\1 not", _OPENER.sub("", " ".join(words_of(text)))).split()
    return " ".join(_SAID_BACK.get(word, word) for word in words).split()
