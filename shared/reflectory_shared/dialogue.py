"""A whole conversation: the bodies of /transcript, and "Counselor: ... / Client: ..." text."""

import re
from collections import Counter
from typing import Literal, Self

from pydantic import Field, model_validator

from reflectory_shared.wire import Reply, Request, Turn

Speaker = Literal["client", "counselor"]
Code = Literal["complex_reflection", "simple_reflection", "question", "other"]
Rating = Literal["below_fair", "fair", "good"]

CONTEXT_WORDS = 60
MAX_TURNS = 5000
MAX_CHARACTERS = 500_000
SPEAKERS: dict[Speaker, tuple[str, ...]] = {
    "client": ("client", "patient", "participant", "user"),
    "counselor": (
        *("counselor", "counsellor", "therapist", "interviewer", "clinician", "practitioner"),
        *("coach", "doctor", "nurse", "bot", "chatbot", "assistant"),
    ),
}

# A name, with any line number, time, aside or Markdown around it.
_LABELLED = re.compile(
    r"[\d\s:.,*()\[\]>-]{0,30}([^\W\d_]{1,20}(?:\.? [^\W\d_]{1,20})?)"
    r"(?: ?(?:\([^)]{0,40}\)|\[[^]]{0,40}\]|\d{1,2}(?::\d\d){0,2}))?\*{0,2} ?:\**(.*)"
)


def speaker_of(name: str) -> Speaker | None:
    return next((role for role, names in SPEAKERS.items() if name.casefold() in names), None)


def latest_words(said: list[str], turn: str) -> list[str]:
    """The depth scorer's context. A client's last turn is often "Mm-hmm", so it reaches back."""
    words = turn.split()
    return [*said, *words][-max(len(words), CONTEXT_WORDS) :]


def parse(text: str) -> list[Turn]:
    """A line with no speaker continues the turn. Lines above the first speaker are a title."""
    turns: list[tuple[Speaker, list[str]]] = []
    strangers: Counter[str] = Counter()
    for number, line in enumerate(text.splitlines(), start=1):
        label = _LABELLED.match(line)
        if label and (speaker := speaker_of(label[1])):
            turns.append((speaker, [label[2]]))
        elif turns:
            turns[-1][1].append(line)
        if label and not speaker_of(label[1]):
            strangers[label[1]] += 1
            if strangers[label[1]] > 1 or (turns and label[1][0].isupper() and " " not in label[1]):
                raise ValueError(f"line {number} has a speaker who is not Counselor or Client")
    if len(dict(turns)) < len(SPEAKERS):
        raise ValueError("it needs lines that start with 'Counselor:' and with 'Client:'")
    return [Turn(speaker=who, text=" ".join(" ".join(lines).split())) for who, lines in turns]


class TranscriptRequest(Request):
    """A conversation, as either `turns` or `text`."""

    turns: list[Turn] = Field(default=[], max_length=MAX_TURNS, description="Oldest first.")
    text: str = Field(
        default="",
        max_length=MAX_CHARACTERS,
        description="Lines that start with 'Counselor:' or 'Client:'.",
    )

    @model_validator(mode="after")
    def _as_turns(self) -> Self:
        if bool(self.turns) == bool(self.text):
            raise ValueError("give either turns or text")
        self.turns, self.text = self.turns or parse(self.text), ""
        if sum(len(turn.text) for turn in self.turns) > MAX_CHARACTERS:
            raise ValueError(f"a conversation may have {MAX_CHARACTERS:,} characters")
        return self


class Sentence(Reply):
    """One sentence of the counselor's."""

    turn: int = Field(description="Its turn's place in the conversation, from 0.")
    text: str
    code: Code | str
    depth: float | None = Field(description="Null where a rule gave the code.")


class Measure(Reply):
    """A summary measure of MITI 4, with its thresholds."""

    value: float | None = Field(description="Null where it would divide by zero.")
    rating: Rating | str | None
    fair: float
    good: float


class TranscriptSummary(Reply):
    """The count of each code, and what follows from them."""

    counts: dict[str, int]
    complex_share: Measure
    reflections_to_questions: Measure


class TranscriptReply(Reply):
    """`sentences` keeps the order of the conversation."""

    sentences: list[Sentence]
    summary: TranscriptSummary
    models: dict[str, str]
