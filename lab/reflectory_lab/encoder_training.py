"""Fine-tune an encoder that gives each triple a few scores."""

import json
import random
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import torch
from transformers import AutoTokenizer

from reflectory_lab.training import Objective, Run, Tuner, lower_layers
from reflectory_rqc.economies import skip_unused_positions
from reflectory_rqc.encoder import LABELS_FILE, load_base
from reflectory_rqc.encoding import encode
from reflectory_shared.inner import Triple
from reflectory_shared.runtime import has_bfloat16, loading

BATCH_SIZE = 16
TUNED_LAYERS = 12
MAX_TOKENS = 256

Batch = list[tuple[Triple, int | tuple[int, float]]]  # The objective says what a target means.


def in_batches(rows: Batch, rng: random.Random) -> list[Batch]:
    """Rows of about one length share a batch, which wastes the least padding."""
    ordered = sorted(
        rows, key=lambda row: len("".join(row[0].model_dump().values())) * rng.uniform(0.9, 1.1)
    )
    return [ordered[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE)]


class EncoderTuner(Tuner):
    def __init__(self, run: Run, objective: Objective) -> None:
        run.begin()
        with loading(run.base):
            tokenizer = AutoTokenizer.from_pretrained(run.base)
            # On a CPU the fused attention is slow to differentiate.
            pretrained = load_base(
                run.base, len(objective.labels), dtype=torch.float32, attn_implementation="eager"
            )
        skip_unused_positions(pretrained)
        super().__init__(
            run,
            pretrained,
            partial(_collate, tokenizer),
            objective,
            task_type="SEQ_CLS",
            exclude_modules=lower_layers(pretrained, TUNED_LAYERS),
        )
        self._labels = objective.labels

    def predict(self, batches: Sequence[Batch]) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits and targets."""
        self.model.eval()
        inputs = [self._collate([batch]).to(self.model.device) for batch in batches]
        targets = torch.cat([features.pop("labels") for features in inputs])
        halved = torch.autocast(self._device.type, torch.bfloat16, has_bfloat16(self._device))
        with torch.no_grad(), halved:
            logits = torch.cat([self.model(**each).logits for each in inputs])
        return logits.float().cpu(), targets.cpu()

    def save(self, card: str) -> None:
        super().save(card)
        (self._run.out / LABELS_FILE).write_text(json.dumps(self._labels) + "\n", encoding="utf-8")


def _collate(tokenizer: Any, batches: list[Batch]) -> Any:
    batch = list(chain(*batches))  # One, or one for each GPU.
    rows = [encode(tokenizer, triple, MAX_TOKENS).features for triple, _ in batch]
    inputs = tokenizer.pad(rows, return_tensors="pt")
    inputs["labels"] = torch.tensor([target for _, target in batch])
    return inputs
