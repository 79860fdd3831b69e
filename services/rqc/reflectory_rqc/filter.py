"""The filter's models: how likely a reflection is fit to say, and its likeliest fault."""

from collections.abc import Sequence

import torch

from reflectory_rqc import weights
from reflectory_rqc.encoder import Encoder
from reflectory_shared.inner import Triple, Verdict
from reflectory_shared.rubric import FAULTS
from reflectory_shared.settings import Settings

LABELS = ("acceptable", *FAULTS)
VOTES = {"rqc": 1, "nli": 3}


class Filter:
    """The BERT RQC and, unless it is switched off, the entailment model beside it."""

    def __init__(self, settings: Settings) -> None:
        shipped_rqc = weights.RQC if settings.msrp else weights.RQC_WITHOUT_MSRP
        wanted = {"rqc": (settings.rqc_weights or shipped_rqc, settings.rqc_base)}
        if settings.chosen_profile.entailment:
            wanted["nli"] = settings.nli_weights or weights.NLI, settings.nli_base
        self._encoders = {
            role: Encoder(folder, base, settings, [LABELS])
            for role, (folder, base) in wanted.items()
        }
        self.models = {role: encoder.name for role, encoder in self._encoders.items()}

    def classify(self, triples: Sequence[Triple]) -> list[Verdict]:
        """Score one batch. A reflection that is too long to read whole is a miss."""
        readings = [encoder.read(triples) for encoder in self._encoders.values()]
        logits = torch.stack([reading.logits for reading in readings], dim=-1)
        votes = torch.tensor([VOTES[role] for role in self._encoders], dtype=logits.dtype)
        votes /= votes.sum()
        chances = (log_odds(logits) @ votes).sigmoid().nan_to_num(0.0)
        faults = (logits[:, 1:].softmax(dim=1) @ votes).argmax(dim=1)
        unread = torch.stack([reading.reflection_cut for reading in readings]).any(dim=0)
        truncated = torch.stack([reading.context_cut for reading in readings]).any(dim=0)
        return [
            Verdict(
                acceptability=0.0 if unread[at] else float(chances[at]),
                fault="malformed" if unread[at] else FAULTS[int(faults[at])],
                truncated=bool(truncated[at]),
            )
            for at in range(len(triples))
        ]


def log_odds(logits: torch.Tensor) -> torch.Tensor:
    """Of being acceptable, against all the faults together."""
    return logits[:, 0] - logits[:, 1:].logsumexp(dim=1)
