"""A pretrained encoder with one of our adapters and heads, loaded from a folder of weights."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from reflectory_rqc import conversion
from reflectory_rqc.economies import share_weights, skip_unused_positions
from reflectory_rqc.encoding import encode
from reflectory_shared import conversions
from reflectory_shared.adapters import adapter_base, adapter_name, merge_adapter
from reflectory_shared.errors import SetupError
from reflectory_shared.inner import Triple
from reflectory_shared.runtime import choose_device, loading, run_model, serve_on, weight_type
from reflectory_shared.settings import Settings

LABELS_FILE = "labels.json"
MAX_TOKENS = 512
# On a CPU, a larger batch no longer fits the processor's cache, and is slower for each row.
BATCH_CHARACTERS = 4000 if torch.cuda.is_available() else 1000

Forward = Callable[[Mapping[str, torch.Tensor]], torch.Tensor]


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
            trained_on = adapter_base(weights)
        if labels not in map(list, heads):
            raise SetupError(f"{weights} holds the weights of another kind of scorer.")
        base = base or trained_on

        def load(dtype: torch.dtype = torch.float32) -> Any:
            return merge_adapter(load_base(base, len(labels), dtype=dtype), weights)

        with loading(base):
            self._tokenizer = AutoTokenizer.from_pretrained(base, padding_side="right")
            config = AutoConfig.from_pretrained(base)
            if conversions.wanted(place, settings) and conversion.supports(config):
                identity = conversions.state_of(base) + self.name
                self._logits = _in_int8(conversions.converted(identity, load, conversion.convert))
            else:
                self._logits = _in_torch(load(weight_type(settings)), base, place)
        hello = Triple(question="", response="Hello", reflection="Hello")
        run_model(lambda: self.read([hello]))  # Warm up.

    def read(self, triples: Sequence[Triple]) -> Reading:
        encoded = [encode(self._tokenizer, triple, MAX_TOKENS) for triple in triples]
        inputs = self._tokenizer.pad([e.features for e in encoded], return_tensors="pt")
        logits = self._logits(inputs)
        return Reading(
            logits.where(logits.isfinite().all(dim=1, keepdim=True), torch.nan),
            torch.tensor([e.context_cut for e in encoded]),
            torch.tensor([e.reflection_cut for e in encoded]),
        )


def _in_int8(session: Any) -> Forward:
    def logits(inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
        zeros = torch.zeros_like(inputs["input_ids"])
        given = {name: inputs.get(name, zeros).numpy() for name in conversion.INPUTS}
        return torch.tensor(session.run(None, given)[0])

    return logits


def _in_torch(model: Any, base: str, place: torch.device) -> Forward:
    skip_unused_positions(model)
    serve_on(place, model)
    share_weights(base, model)

    @torch.inference_mode()
    def logits(inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
        found: torch.Tensor = model(**{k: v.to(place) for k, v in inputs.items()}).logits
        return found.float().cpu()

    return logits


def load_base(name: str, outputs: int, **options: Any) -> Any:
    """With a new head, in place of any that it was published with."""
    return AutoModelForSequenceClassification.from_pretrained(
        name, num_labels=outputs, ignore_mismatched_sizes=True, **options
    )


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
