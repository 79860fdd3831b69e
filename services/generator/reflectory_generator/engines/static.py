"""A torch model over a cache that never moves, so that a GPU can replay each step as one graph."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from transformers import Cache, DynamicCache, DynamicLayer

from reflectory_generator.engines.base import Row

LENGTH_STEP = 128  # Lengths are rounded up to this, so that few shapes need a graph.

Step = Callable[[], torch.Tensor]


def supports(model: Any) -> bool:
    """Whether every layer attends to all earlier tokens, as in GPT-2, Llama and Qwen."""
    layers = DynamicCache(config=model.config).layers
    plain = bool(layers) and all(type(layer) is DynamicLayer for layer in layers)
    return plain and model._can_compile_fullgraph and model.config._attn_implementation == "sdpa"


def capture(step: Step) -> Step:
    """Record a step's kernels. It has to run once before, on a stream of its own."""
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        logits = step()

    def replay() -> torch.Tensor:
        graph.replay()
        return logits

    return replay


class StaticEngine:
    def __init__(self, model: Any) -> None:
        self._model, self._device = model, model.device
        self._steps: dict[tuple[int, int], tuple[torch.Tensor, Step]] = {}
        self._ends: list[int] = []
        self._length = 0
        # Layers, keys and values, rows, heads, tokens, features.
        self._memory = self.encode([0])[:, :, None].zero_()

    def encode(self, ids: Sequence[int]) -> torch.Tensor:
        tokens = torch.tensor([ids], device=self._device)
        layers = self._model(tokens, use_cache=True, logits_to_keep=1).cache.layers
        return torch.stack([torch.cat([layer.keys, layer.values]) for layer in layers])

    def start(self, rows: Sequence[Row], length: int) -> torch.Tensor:
        self._reserve(len(rows), math.ceil(length / LENGTH_STEP) * LENGTH_STEP)
        self._ends = [len(row.ids) for row in rows]
        width = max(len(row.new) for row in rows)
        inputs = []
        for at, row in enumerate(rows):
            if row.known:
                self._memory[:, :, at, :, : row.known] = row.encoded
            padding = [(0, -1)] * (width - len(row.new))
            inputs.append(padding + [(token, n) for n, token in enumerate(row.new, row.known)])
        return self._forward(torch.tensor(inputs, device=self._device), self._length)

    def step(self, tokens: Mapping[int, int]) -> torch.Tensor:
        inputs = [[(0, -1)] for _ in self._ends]
        for at, token in tokens.items():
            inputs[at] = [(token, self._ends[at])]
            self._ends[at] += 1
        shape = len(inputs), self._length
        if shape not in self._steps:
            fixed = torch.tensor(inputs, device=self._device)

            def run() -> torch.Tensor:
                return self._forward(fixed, shape[1])

            if self._device.type == "cuda":
                with torch.cuda.device(self._device):
                    self._steps[shape] = fixed, capture(run)
            else:
                self._steps[shape] = fixed, run
        fixed, step = self._steps[shape]
        fixed.copy_(torch.tensor(inputs))
        return step()

    def _reserve(self, rows: int, length: int) -> None:
        self._length = length
        layers, _, held_rows, heads, held_length, features = self._memory.shape
        if rows > held_rows or length > held_length:
            self._steps.clear()  # A graph holds the old memory's address.
            self._memory = self._memory.new_zeros(
                layers, 2, max(rows, held_rows), heads, max(length, held_length), features
            )

    def _forward(self, inputs: torch.Tensor, length: int) -> torch.Tensor:
        """`inputs` holds pairs of a token and its position. Padding, at -1, fills the last slot."""
        ids, positions = inputs.unbind(dim=-1)
        memory = self._memory[:, :, : len(ids), :, :length]
        slots, positions = positions % length, positions.clamp(min=0)
        seen = torch.arange(length, device=self._device) <= positions[:, None, :, None]
        logits: torch.Tensor = self._model(
            ids,
            attention_mask=seen,
            position_ids=positions,
            cache=_Slots(memory, slots),
            use_cache=True,
            logits_to_keep=1,
        ).logits
        return logits[:, -1]


class _Slots(Cache):
    """Unlike the library's static cache, it lets each row be at a position of its own."""

    def __init__(self, memory: torch.Tensor, slots: torch.Tensor) -> None:
        super().__init__(layers=[])
        self._memory, self._slots = memory, slots[:, None, :, None]

    def update(
        self,
        key_states: torch.Tensor,
        value_states: torch.Tensor,
        layer_idx: int,
        *args: Any,
        **kwargs: Any,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        keys, values = self._memory[layer_idx]
        slots = self._slots.expand_as(key_states)
        return keys.scatter_(2, slots, key_states), values.scatter_(2, slots, value_states)
