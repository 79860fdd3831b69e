"""A pretrained encoder with one of our adapters and heads, loaded from a folder of weights."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import PeftConfig
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from reflectory_rqc.economies import share_weights, skip_unused_positions
from reflectory_rqc.encoding import encode
from reflectory_shared.adapters import adapter_name, merge_adapter
from reflectory_shared.errors import SetupError
from reflectory_shared.inner import Triple
from reflectory_shared.runtime import choose_device, loading, run_model, serve_on, weight_type
from reflectory_shared.settings import Settings

LABELS_FILE = "labels.json"
MAX_TOKENS = 512
BATCH_CHARACTERS = 4000


@dataclass(frozen=True)
class Reading:
    """For each triple of a batch: its logits, and whether it was cut to fit.

    If one of a triple's logits is not finite, all of them are NaN.
    """

    logits: torch.Tensor
    context_cut: torch.Tensor
    reflection_cut: torch.Tensor


class Encoder:
    def __init__(
        self, weights: Path, base: str | None, settings: Settings, heads: Sequence[Sequence[str]]
    ) -> None:
        """`heads` are the lists of labels that the caller can make sense of."""
        self.name = adapter_name(weights)  # A wrong folder fails before a model downloads.
        place = choose_device(settings.device)
        with loading(weights):
            labels = json.loads((weights / LABELS_FILE).read_text(encoding="utf-8"))
            trained_on = PeftConfig.from_pretrained(str(weights)).base_model_name_or_path
        if labels not in map(list, heads):
            raise SetupError(f"{weights} holds the weights of another kind of scorer.")
        base = base or str(trained_on)
        with loading(base):
            self._tokenizer = AutoTokenizer.from_pretrained(base)
            model = load_base(base, len(labels), dtype=weight_type(settings))
        self._model = merge_adapter(model, weights)
        serve_on(place, self._model)
        share_weights(base, self._model)
        hello = Triple(question="", response="Hello", reflection="Hello")
        run_model(lambda: self.read([hello]))  # Warm up.

    def read(self, triples: Sequence[Triple]) -> Reading:
        encoded = [encode(self._tokenizer, triple, MAX_TOKENS) for triple in triples]
        inputs = self._tokenizer.pad([e.features for e in encoded], return_tensors="pt")
        with torch.inference_mode():
            logits = self._model(**inputs.to(self._model.device)).logits.float().cpu()
        return Reading(
            logits.where(logits.isfinite().all(dim=1, keepdim=True), torch.nan),
            torch.tensor([e.context_cut for e in encoded]),
            torch.tensor([e.reflection_cut for e in encoded]),
        )


def load_base(name: str, outputs: int, **options: Any) -> Any:
    """With a new head, in place of any that it was published with."""
    model = AutoModelForSequenceClassification.from_pretrained(
        name, num_labels=outputs, ignore_mismatched_sizes=True, **options
    )
    skip_unused_positions(model)
    return model


def fits(triples: Sequence[Triple]) -> bool:
    """Whether they make a quick batch, in which padding is no more than a third."""
    lengths = list(map(_length, triples))
    return len(lengths) * max(lengths) <= min(BATCH_CHARACTERS, 1.5 * sum(lengths))


def _length(triple: Triple) -> int:
    return len(triple.earlier + triple.question + triple.response + triple.reflection) + 10


def batches(triples: Sequence[Triple]) -> Iterator[list[int]]:
    """Positions in `triples`, grouped by length so that each batch is quick and barely padded."""
    lengths = list(map(_length, triples))
    batch: list[int] = []
    for position in sorted(range(len(triples)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[position] > BATCH_CHARACTERS:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch
