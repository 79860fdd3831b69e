"""A Llama-style model on a CPU, as ONNX Runtime runs its conversion."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from reflectory_generator.engines.base import Row

Floats = NDArray[np.floating[Any]]


class Int8Engine:
    def __init__(self, session: Any, config: Any) -> None:
        self._session, self._config = session, config
        self._memory = self._allocate(0, 0)
        self._ends: list[int] = []

    def encode(self, ids: Sequence[int]) -> Floats:
        memory = self._allocate(1, len(ids))
        self._forward([ids], [len(ids)], memory)
        return memory[:, 0].astype(np.float16)

    def start(self, rows: Sequence[Row], length: int) -> torch.Tensor:
        """The runtime reads several tokens after a cache for only one row at a time."""
        self._memory = memory = self._allocate(len(rows), length)
        self._ends = [len(row.ids) for row in rows]
        logits: list[torch.Tensor] = []
        for at, row in enumerate(rows):
            if at and row.ids == rows[at - 1].ids:  # Several candidates for one prompt.
                memory[:, at, :, : len(row.ids)] = memory[:, at - 1, :, : len(row.ids)]
                logits.append(logits[-1])
                continue
            if row.known:
                torch.from_numpy(memory)[:, at, :, : row.known] = torch.from_numpy(row.encoded)
            logits.append(self._forward([row.new], [len(row.ids)], memory[:, at : at + 1]))
        return torch.cat(logits)

    def step(self, tokens: Mapping[int, int]) -> torch.Tensor:
        for at in tokens:
            self._ends[at] += 1
        first, stop = min(tokens), max(tokens) + 1
        ids = [[tokens.get(at, 0)] for at in range(first, stop)]
        ends = [self._ends[at] if at in tokens else 2 for at in range(first, stop)]
        logits = self._forward(ids, ends, self._memory[:, first:stop])
        return torch.nn.functional.pad(logits, (0, 0, first, len(self._ends) - stop))

    def _allocate(self, rows: int, length: int) -> Floats:
        config = self._config
        shape = 2 * config.num_hidden_layers, rows, config.num_key_value_heads, length
        return np.zeros((*shape, config.head_dim), np.float32)

    def _forward(
        self, ids: Sequence[Sequence[int]], ends: list[int], memory: Floats
    ) -> torch.Tensor:
        """The cache is bound as both input and output, so it grows in place."""
        inputs = {
            "ids": np.array(ids, np.int64),
            "last": np.array(ends, np.int32) - 1,
            "total": np.array(max(ends), np.int32),
        }
        binding = self._session.io_binding()
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output("logits")
        for number, part in enumerate(memory):
            place = "cpu", 0, np.float32, part.shape, part.ctypes.data
            binding.bind_input(f"past{number}", *place)
            binding.bind_output(f"present{number}", *place)
        self._session.run_with_iobinding(binding)
        return torch.tensor(binding.get_outputs()[0].numpy())
