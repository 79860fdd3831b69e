"""The bodies that pass between the gateway and the two services behind it. Not public."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from reflectory_shared.rubric import Fault
from reflectory_shared.wire import Exchange, Request, ScreenItem, Style


class GenerateRequest(Exchange):
    primers: int | None
    seed: int  # The reply's. With `attempt` it decides the primers and the sampling.
    attempt: int = 0
    wanted: int = 1  # The most candidates to write. A back end may write only one.
    style: Style = "any"
    earlier: Sequence[str] = ()  # What the client said before, oldest first.
    draft: str = ""
    opening: str = ""  # Words that the candidate goes on from. Only a local model can.
    avoid: Sequence[str] = ()  # Texts whose openings the candidate should not share.


class Generated(BaseModel):
    reflection: str
    finished: bool  # False if the model refused, or ran out of room before the end of its line.
    copied: bool = False  # From a primer.
    truncated: bool
    model: str


class Written(BaseModel):
    candidates: list[Generated] = Field(min_length=1)


class Triple(Request):
    question: str
    response: str
    reflection: str
    earlier: str = ""


class ClassifyRequest(Request):
    triples: list[Triple]
    depth: bool


class Depth(BaseModel):
    depth: float | None  # None if the judge named no level.
    truncated: bool
    model: str


class DepthRequest(Request):
    triples: list[Triple]


class Depths(BaseModel):
    depths: list[Depth]


class Verdict(BaseModel):
    acceptability: float
    fault: Fault  # The likeliest one, if it is not acceptable.
    depth: float | None = None
    truncated: bool

    def add(self, scored: Depth) -> None:
        self.depth = scored.depth
        self.truncated |= scored.truncated


class Classified(BaseModel):
    verdicts: list[Verdict]
    models: dict[str, str]


class RiskRequest(Request):
    items: list[ScreenItem]


class Risk(BaseModel):
    risk: float
    foreign: bool


class Risks(BaseModel):
    risks: list[Risk]
    model: str
