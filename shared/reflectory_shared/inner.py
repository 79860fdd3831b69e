"""The bodies that pass between the gateway and the two services behind it. Not public."""

from pydantic import BaseModel

from reflectory_shared.wire import Exchange, Request


class GenerateRequest(Exchange):
    primers: int | None
    seed: int


class Generated(BaseModel):
    reflection: str
    finished: bool  # False if the model refused, or ran out of room before the end of its line.
    truncated: bool
    model: str


class Triple(Request):
    question: str
    response: str
    reflection: str


class ClassifyRequest(Request):
    triples: list[Triple]


class Verdict(BaseModel):
    acceptability: float
    truncated: bool


class Classified(BaseModel):
    verdicts: list[Verdict]
    model: str
