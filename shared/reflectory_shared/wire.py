"""The bodies of the public routes."""

from typing import Annotated, Literal
from unicodedata import category

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
)

from reflectory_shared.rubric import Fault, Level

MAX_PRIMERS = 12
MAX_ATTEMPTS = 5
MAX_ITEMS = 1000

OnReject = Literal["fallback", "best", "last"]
OptionalText = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=2000),
    BeforeValidator(
        lambda text: "" if text is None else text,
        json_schema_input_type=Annotated[str, Field(max_length=2000)] | None,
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
        if all(each.isspace() or category(each) in ("Cc", "Cf") for each in text):
            raise ValueError("it has no visible character")
        return text


class ReflectRequest(Exchange):
    """What to reflect, and how hard to try."""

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
        default=None, ge=0, lt=2**63, description="Repeats a reply on the same local model."
    )


class Item(Exchange):
    """A triple to score."""

    reflection: OptionalText = Field(description="A blank or null one is scored as a miss.")
    id: Id = Field(default=None, description="Echoed in the result.")


class ScoreRequest(Request):
    """Triples to score."""

    items: list[Item] = Field(min_length=1, max_length=MAX_ITEMS)


class Score(Reply):
    """The filter's verdict on one reflection, and its depth."""

    acceptable: bool = Field(description="Whether acceptability reaches the threshold.")
    acceptability: float = Field(description="The probability that it is fit to say.")
    depth: float | None = Field(
        description="0 for a non-reflection, 0.5 for a simple one and 1 for a complex one. "
        "Null only if the in-context judge is in use and names no level."
    )
    level: Level | str | None = Field(description="The band of `depth`.")
    reasons: list[Fault | str] = Field(description="Why it is not acceptable. Empty if it is.")
    truncated: bool = Field(description="Whether text was cut to fit a model.")


class Candidate(Reply):
    """One generated reflection."""

    reflection: str
    score: Score


class ReflectReply(Reply):
    """Branch on `status`, which may gain values."""

    reflection: str
    status: Literal["accepted", "fallback", "rejected"] | str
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
