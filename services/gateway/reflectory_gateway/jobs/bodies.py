"""The bodies of the /jobs routes."""

from typing import Annotated, Literal

from pydantic import Field

from reflectory_shared.problems import Problem
from reflectory_shared.wire import Id, Item, ReflectReply, ReflectRequest, Reply, Request, Score

MAX_ITEMS = 100_000

Kind = Literal["score", "reflect"]


class ReflectItem(ReflectRequest):
    """The body of /reflect, with an id."""

    id: Id = Field(default=None, description="Echoed in the result.")


class _Part(Request):
    more: bool = Field(default=False, description="Whether another part will follow.")
    offset: int | None = Field(
        default=None,
        ge=0,
        le=MAX_ITEMS,
        description="How many items came before. With it, a part that is sent twice is refused.",
    )


class ScorePart(_Part):
    """Triples to score."""

    kind: Literal["score"]
    items: list[Item] = Field(max_length=MAX_ITEMS)


class ReflectPart(_Part):
    """Responses to reflect."""

    kind: Literal["reflect"]
    items: list[ReflectItem] = Field(max_length=MAX_ITEMS)


Part = Annotated[ScorePart | ReflectPart, Field(discriminator="kind")]


class Job(Reply):
    """A job is `open` while it waits for more parts. Work begins with the first."""

    id: str
    kind: Kind
    status: Literal["open", "running", "done", "cancelled", "failed"] | str
    total: int
    done: int = Field(description="Items that have a result, which may be an error.")
    failed: int

    @property
    def ended(self) -> bool:
        return self.status not in ("open", "running")


class Outcome(Reply):
    """One item's `result`, or else its `error`."""

    index: int
    id: Id = None
    result: ReflectReply | Score | None = None
    error: Problem | None = None


class Page(Reply):
    """Results in the order of their items."""

    results: list[Outcome]
    next_offset: int | None = Field(description="Null once there will be no more.")
