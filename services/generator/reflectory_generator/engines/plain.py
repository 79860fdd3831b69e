"""Any causal model, one row at a time, with whatever kind of cache it brings."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import torch

from reflectory_generator.engines.base import Row


class PlainEngine:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._outputs: list[Any] = []

    def encode(self, ids: Sequence[int]) -> Any:
        return self._read(ids, None).cache

    def start(self, rows: Sequence[Row], length: int) -> torch.Tensor:
        self._outputs = [self._read(row.new, deepcopy(row.encoded)) for row in rows]
        return self.step({})

    def step(self, tokens: Mapping[int, int]) -> torch.Tensor:
        for at, token in tokens.items():
            self._outputs[at] = self._read([token], self._outputs[at].cache)
        return torch.cat([output.logits[:, -1] for output in self._outputs])

    def _read(self, ids: Sequence[int], cache: Any) -> Any:
        tokens = torch.tensor([ids], device=self._model.device)
        return self._model(tokens, cache=cache, use_cache=True, logits_to_keep=1)
