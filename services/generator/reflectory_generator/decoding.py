"""Write a line for each prompt of a batch. A row's tokens depend on its own seed alone."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import torch

from reflectory_generator.engines.base import Engine, Row
from reflectory_shared.profiles import Profile


@dataclass
class Line:
    """A line being written. It may not open with any of the `banned` runs of tokens."""

    row: Row
    temperature: float
    rng: random.Random
    banned: Sequence[Sequence[int]] = ()
    tokens: list[int] = field(default_factory=list)
    stopped: bool = False


def decode(
    engine: Engine, lines: Sequence[Line], profile: Profile, stops: Callable[[int], bool]
) -> Iterator[None]:
    """Fill in the lines, pausing after each token so that other work can have a turn."""
    longest = max(len(line.row.ids) for line in lines)
    logits = engine.start([line.row for line in lines], longest + profile.output_tokens)
    while True:
        going = {}
        for at, token in enumerate(_choose(logits, lines, profile)):
            line = lines[at]
            if not line.stopped:
                line.tokens.append(token)
                line.stopped = stops(token)
                if not line.stopped and len(line.tokens) < profile.output_tokens:
                    going[at] = token
        if not going:
            return
        yield
        logits = engine.step(going)


def _choose(logits: torch.Tensor, lines: Sequence[Line], profile: Profile) -> list[int]:
    """The repetition penalty, bans, temperature, top-k and top-p, in that order."""
    logits = logits.to(torch.float32, copy=True)
    for scores, line in zip(logits, lines, strict=True):
        said = [*line.row.ids, *line.tokens] if profile.penalize_prompt else line.tokens
        if said and (penalty := profile.repetition_penalty) != 1:
            seen = torch.tensor(said, device=logits.device)
            own = scores[seen]
            scores[seen] = torch.where(own < 0, own * penalty, own / penalty)
        if barred := [last for *start, last in line.banned if start == line.tokens]:
            scores[barred] = -torch.inf

    best, ids = logits.topk(min(profile.top_k or logits.shape[1], logits.shape[1]))
    # A draw of 0 takes the likeliest token.
    pairs = [
        (line.temperature, line.rng.random()) if line.temperature else (1, 0) for line in lines
    ]
    temperatures, draws = best.new_tensor(pairs).T[..., None]
    chances = (best / temperatures).softmax(dim=1)
    totals = (chances * (chances.cumsum(dim=1) - chances < profile.top_p)).cumsum(dim=1)
    places = (totals < draws * totals[:, -1:]).sum(dim=1, keepdim=True)
    return ids.gather(1, places)[:, 0].tolist()
