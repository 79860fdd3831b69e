"""The PAIR scorer: 0 for a non-reflection, 0.5 for a simple one and 1 for a complex one."""

import re
from collections.abc import Sequence

import torch

from reflectory_rqc import weights
from reflectory_rqc.encoder import Encoder
from reflectory_shared.inner import Depth, Triple
from reflectory_shared.rubric import LEVELS
from reflectory_shared.settings import Settings
from reflectory_shared.words import words_of

LABELS = ("depth",)
# A reply of these words alone, such as "So it sounds like you", has not said anything yet.
_OPENING = re.compile(
    r"so|and|it|its|that|what|from|as|if|though|like|to|me|i|im|am|is|are|have|you"
    r"|youre|youve|(sound|seem|appear|look|hear|feel|tell|say|get)(s|t?ing)?|heard|said|sense|the"
    r"|in|other|words|understand|correctly|maybe|perhaps"
)


class DepthScorer:
    def __init__(self, settings: Settings) -> None:
        folder = settings.pair_weights or weights.PAIR
        self._encoder = Encoder(folder, settings.pair_base, settings, [LABELS, LEVELS])
        self.name = self._encoder.name

    def depths(self, triples: Sequence[Triple]) -> list[Depth]:
        """Score one batch. Earlier turns have no say."""
        reading = self._encoder.read([t.model_copy(update={"earlier": ""}) for t in triples])
        depths = depth_of(reading.logits).nan_to_num(0.0)
        return [
            Depth(
                depth=float(depths[at]) if _says_something(triple.reflection) else 0.0,
                truncated=bool(reading.context_cut[at]),
                model=self.name,
            )
            for at, triple in enumerate(triples)
        ]


def _says_something(reply: str) -> bool:
    return not all(map(_OPENING.fullmatch, words_of(reply)))


def depth_of(logits: torch.Tensor) -> torch.Tensor:
    """One output is the depth itself. Three, as in the paper's baseline, give its expectation."""
    if logits.shape[1] == 1:
        return logits[:, 0].sigmoid()
    return logits.softmax(dim=1) @ torch.linspace(0, 1, len(LEVELS), device=logits.device)
