"""BERT with the trained adapter: the probability that a reflection is fit to say."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from peft import PeftConfig, PeftModel
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from reflectory_rqc.encoding import encode
from reflectory_shared.errors import SetupError
from reflectory_shared.inner import Triple, Verdict
from reflectory_shared.runtime import choose_device, loading
from reflectory_shared.settings import Settings

SHIPPED = Path(__file__).with_name("weights") / "reflectory-rqc"
ADAPTER_FILE = "adapter_model.safetensors"
BATCH_CHARACTERS = 4000


class Classifier:
    def __init__(self, settings: Settings) -> None:
        weights = settings.rqc_weights or SHIPPED
        if not (weights / ADAPTER_FILE).is_file():
            raise SetupError(
                f"{weights} holds no {ADAPTER_FILE}. `reflectory train rqc` makes one."
            )
        device = choose_device(settings.device)
        with loading(weights):
            trained_on = PeftConfig.from_pretrained(str(weights)).base_model_name_or_path
        base = settings.rqc_base or str(trained_on)
        with loading(base):
            self._tokenizer = AutoTokenizer.from_pretrained(base)
            bert = AutoModelForSequenceClassification.from_pretrained(base, dtype=torch.float32)
        with loading(weights):
            adapted: Any = PeftModel.from_pretrained(bert, str(weights), torch_device="cpu")
        self._model = adapted.merge_and_unload().to(device).eval()
        digest = hashlib.sha256((weights / ADAPTER_FILE).read_bytes()).hexdigest()
        self.name = f"{weights.resolve().name}@{digest[:12]}"
        self.classify([Triple(question="", response="Hello", reflection="Hello")])  # Warm up.

    def classify(self, triples: Sequence[Triple]) -> list[Verdict]:
        """Score one batch. A blank reflection is a miss, and so is one too long to read whole."""
        limit = self._model.config.max_position_embeddings
        encoded = [
            encode(self._tokenizer, t.question, t.response, t.reflection, limit) for t in triples
        ]
        inputs = self._tokenizer.pad([e.features for e in encoded], return_tensors="pt")
        with torch.inference_mode():
            logits = self._model(**inputs.to(self._model.device)).logits
        chances = logits.softmax(dim=-1)[:, 1].nan_to_num(0.0).tolist()
        return [
            Verdict(
                acceptability=0.0 if e.reflection_cut or _blank(t.reflection) else chance,
                truncated=e.context_cut,
            )
            for t, e, chance in zip(triples, encoded, chances, strict=True)
        ]


def batches(triples: Sequence[Triple]) -> Iterator[list[int]]:
    """Positions in `triples`, grouped by length so that each batch is quick and barely padded."""
    lengths = [len(t.question) + len(t.response) + len(t.reflection) + 10 for t in triples]
    batch: list[int] = []
    for position in sorted(range(len(triples)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[position] > BATCH_CHARACTERS:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


def _blank(text: str) -> bool:
    return not any(character.isalnum() for character in text)
