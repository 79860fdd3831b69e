"""Whether a client's turn is a statement, a question or a minimal answer."""

import re

from reflectory_shared.wire import ResponseKind
from reflectory_shared.words import words_of

MINIMAL_WORDS = 2
FRAGMENT_WORDS = 4

_FILLER = re.compile(
    r"(( (y+e+[sahp]*|ya+h?|yup|no idea|no+|nope|nah|ok(ay)?|k|sure|alright|right|fine|good|great"
    r"|cool|well|maybe|perhaps|probably( not)?|possibly|definitely|absolutely|of course|really"
    r"|honestly|kind(a| of)|(i )?(guess|suppose|think)( so| not)?|idk|dunno|i have no idea"
    r"|(i )?(really )?(dont|do not) (really )?(know|think so)|(im |i am )?(really )?not sure"
    r"|not (really( sure)?|at all|yet|much|now)|i (do|am|have|would|will|did)(nt| not)?"
    r"|nothing( much| else| i can think of)?|none|thanks|thank you|(so|very) much|please"
    r"|(that )?sounds (good|great|fine)|thats (it|all)|hi|hello|hey|(good)?bye|hm+|u[mh]+|oh|lol"
    r"|haha)\b))*+"
)
_WH = "(why|where|who|when|which|what|how)"
_AUXILIARY = "(am|is|are|was|were|do|does|did|can|could|should|would|will|isnt|doesnt|wont)"
# People often leave the question mark out, so the order of the words has to tell.
_ASKS_ANYWHERE = re.compile(
    rf"((why|where|when|how( \w+)?|what( else)?) {_AUXILIARY} "
    rf"|{_AUXILIARY} (you|u|i|we|there) |(does|will|would|can) (it|that|this) \w"
    r"|(what (helps|works|happens)|whats|hows) (?!.*\b(is|are)\b)|what if "
    r"|(how|what) about |any (ideas?|tips?|advice|suggestions?)\b|(why( not)?|how come)$)"
)
_ASKS_AT_THE_START = re.compile(rf"((who|which( \w+)?) {_AUXILIARY}|are|is|does) \w")
_QUESTION_WORD = re.compile(rf"\b({_WH}|{_AUXILIARY}|huh|pardon|sorry|meaning|you|any)\b")
_GUESS = re.compile(r"(maybe|probably|perhaps|i guess|i think|i suppose)\b")
_TAG = re.compile(r"\b(you know|ya know|right|i guess|i think|i suppose)\s*\?", re.IGNORECASE)
_CLAUSE = re.compile(r",|\b(?:but|and|so|well|ok|okay|yes|yeah|no|idk)\b", re.IGNORECASE)


def kind_of(response: str) -> ResponseKind:
    text = _TAG.sub(".", response.replace("\uff1f", "?"))
    if text.strip(" ?") == "" or any(map(_asks, re.findall(r"[^.!?\n]+[.!?]*", text))):
        return "question"
    short = len(words_of(response)) <= MINIMAL_WORDS
    return "minimal" if short or says_nothing(response) else "statement"


def says_nothing(text: str) -> bool:
    """Whether it is all words such as "yes" and "I don't know", which mean nothing alone."""
    return bool(_FILLER.fullmatch("".join(f" {word}" for word in words_of(text))))


def _asks(sentence: str) -> bool:
    """With a question mark, "maybe ten a day?" and "my kids?" are still answers."""
    words = words_of(sentence)
    line = " ".join(words)
    clauses = (" ".join(words_of(clause)) for clause in _CLAUSE.split(sentence))
    if _ASKS_AT_THE_START.match(line) or any(map(_ASKS_ANYWHERE.match, clauses)):
        return True
    if "?" not in sentence or (_GUESS.match(line) and " but " not in line):
        return False
    return len(words) > FRAGMENT_WORDS or bool(_QUESTION_WORD.search(line))
