"""The bodies of the public routes."""

from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
)

from reflectory_shared.rubric import Fault, Level
from reflectory_shared.words import visible

MAX_PRIMERS = 12
MAX_ATTEMPTS = 5
MAX_ITEMS = 1000
MAX_QUESTION = 2000

OnReject = Literal["fallback", "best", "last"]
Style = Literal["simple", "complex", "any"]
ResponseKind = Literal["statement", "question", "minimal"]
OptionalText = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_QUESTION),
    BeforeValidator(
        lambda text: "" if text is None else text,
        json_schema_input_type=Annotated[str, Field(max_length=MAX_QUESTION)] | None,
    ),
]
Id = int | Annotated[str, Field(max_length=200)] | None


class Request(BaseModel):
    """An unknown field or a value of the wrong type is an error, never a guess."""

    model_config = ConfigDict(extra="forbid", strict=True, hide_input_in_errors=True)


class Reply(BaseModel):
    """Replies may gain fields, so unknown ones are kept."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)


class Exchange(Request):
    """A question and the client's response to it."""

    question: OptionalText = Field(default="", description="What the counselor asked.")
    response: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)
    ] = Field(description="What the client said.")

    @field_validator("response")
    @classmethod
    def _is_visible(cls, text: str) -> str:
        if not visible(text).strip():
            raise ValueError("it has no visible character")
        return text


class Turn(Request):
    """Something that was said before the question."""

    speaker: Literal["client", "counselor"]
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]


class Conversation(Exchange):
    """An exchange, and the turns that led up to it."""

    history: list[Turn] = Field(
        default=[],
        description="Turns before the question, oldest first. The oldest are dropped to fit.",
    )


class ReflectRequest(Conversation):
    """What to reflect, and how hard to try."""

    style: Style = Field(default="any", description="The level that a candidate must have.")

    primers: int | None = Field(
        default=None, ge=0, le=MAX_PRIMERS, description="Worked examples in each prompt."
    )
    max_attempts: int = Field(
        default=MAX_ATTEMPTS, ge=1, le=MAX_ATTEMPTS, description="The most candidates to write."
    )
    on_reject: OnReject = Field(
        default="fallback",
        description="If none passes: a neutral line, or the best or last rejected candidate.",
    )
    seed: int | None = Field(
        default=None, ge=0, description="Repeats a reply on the same local model."
    )
    timeout_ms: int | None = Field(
        default=None,
        ge=1,
        lt=2**31,
        description="Time for all attempts. The operator's is the default, and the most.",
    )


class RewriteRequest(ReflectRequest):
    """A draft to turn into a reflection."""

    reflection: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)
    ] = Field(description="The draft.")


class Item(Conversation):
    """A triple to score."""

    reflection: OptionalText = Field(description="A blank or null one is scored as a miss.")
    id: Id = Field(default=None, description="Echoed in the result.")


class ScoreRequest(Request):
    """Triples to score."""

    items: list[Item] = Field(min_length=1, max_length=MAX_ITEMS)


class ScreenItem(Exchange):
    """An exchange to screen."""

    response: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)
    ] = Field(description="What the client said.")
    id: Id = Field(default=None, description="Echoed in the result.")


class ScreenRequest(Request):
    """Exchanges to screen."""

    items: list[ScreenItem] = Field(min_length=1, max_length=MAX_ITEMS)


class Score(Reply):
    """The filter's verdict on one reflection, and its depth."""

    acceptable: bool = Field(description="Whether there is no reason to reject it.")
    acceptability: float = Field(description="The probability that it is fit to say.")
    depth: float | None = Field(
        description="0 for a non-reflection, 0.5 for a simple one and 1 for a complex one. "
        "Null only if the in-context judge is in use and names no level."
    )
    level: Level | str | None = Field(description="The band of `depth`.")
    reasons: list[Fault | Literal["wrong_style", "repeats"] | str] = Field(
        description="Why it is not acceptable. Empty if it is."
    )
    truncated: bool = Field(description="Whether text was cut to fit a model.")


class Candidate(Reply):
    """One generated reflection."""

    reflection: str
    score: Score


class ReflectReply(Reply):
    """Branch on `status`, which may gain values."""

    reflection: str
    status: Literal["accepted", "fallback", "rejected", "escalate", "unsupported"] | str
    response_kind: ResponseKind | str = Field(
        description="A client's `question` may want an answer more than a reflection."
    )
    attempts: int
    score: Score | None = Field(description="Null unless `reflection` is a candidate.")
    candidates: list[Candidate]
    seed: int
    threshold: float
    models: dict[str, str]


class Result(Score):
    """An item's score, with its `id` if it had one."""

    id: Id = Field(default=None, exclude_if=lambda value: value is None)


class Summary(Reply):
    """The filter's pass rate, with Wilson's 95% interval."""

    count: int
    estimated_hit_rate: float
    ci95: tuple[float, float]


class ScoreReply(Reply):
    """`results` keeps the order of `items`."""

    results: list[Result]
    summary: Summary
    threshold: float
    models: dict[str, str]


class Screened(Reply):
    """The crisis screen's verdict on one response."""

    escalate: bool = Field(description="Whether it suggests suicide, self-harm or an overdose.")
    risk: float = Field(description="The screen's score, from 0 to 1. Not a clinical measure.")
    unsupported: bool = Field(description="It is not English, so a low risk means nothing.")
    id: Id = Field(default=None, exclude_if=lambda value: value is None)


class ScreenReply(Reply):
    """`results` keeps the order of `items`."""

    results: list[Screened]
    threshold: float
    models: dict[str, str]
