"""The PAIR scorer: 0 for a non-reflection, 0.5 for a simple one and 1 for a complex one."""

from collections.abc import Sequence

import torch

from reflectory_rqc import weights
from reflectory_rqc.encoder import Encoder
from reflectory_shared.inner import Depth, Triple
from reflectory_shared.rubric import LEVELS
from reflectory_shared.settings import Settings
from reflectory_shared.words import words_of

LABELS = ("depth",)


class DepthScorer:
    def __init__(self, settings: Settings) -> None:
        folder = settings.pair_weights or weights.PAIR
        self._encoder = Encoder(folder, settings.pair_base, settings.device, [LABELS, LEVELS])
        self.name = self._encoder.name

    def depths(self, triples: Sequence[Triple]) -> list[Depth]:
        """Score one batch. A blank is no reflection."""
        reading = self._encoder.read(triples)
        depths = depth_of(reading.logits).nan_to_num(0.0)
        return [
            Depth(
                depth=float(depths[at]) if words_of(triple.reflection) else 0.0,
                truncated=bool(reading.context_cut[at]),
                model=self.name,
            )
            for at, triple in enumerate(triples)
        ]


def depth_of(logits: torch.Tensor) -> torch.Tensor:
    """One output is the depth itself. Three, as in the paper's baseline, give its expectation."""
    if logits.shape[1] == 1:
        return logits[:, 0].sigmoid()
    return logits.softmax(dim=1) @ torch.linspace(0, 1, len(LEVELS), device=logits.device)
