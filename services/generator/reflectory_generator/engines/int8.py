"""A Llama-style model on a CPU: ONNX Runtime, with 8-bit weights that are converted once."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from platformdirs import user_cache_path

from reflectory_generator.engines import conversion
from reflectory_generator.engines.base import Row

GRAPH, EMBEDDINGS = "model.onnx", "embeddings.npy"

Floats = NDArray[np.floating[Any]]


def supports(config: Any) -> bool:
    return (
        config.model_type == "llama"
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias or hasattr(config, "quantization_config"))
        and config.rope_parameters["rope_type"] in ("default", "linear", "llama3")
        and not any(
            size % conversion.BLOCK
            for size in (config.hidden_size, config.intermediate_size, config.head_dim)
        )
    )


def converted(identity: str, load: Callable[[], Any]) -> Path:
    """The folder of a conversion. `load` is called only if the cache has none for `identity`."""
    recipe = Path(conversion.__file__).read_bytes()
    name = hashlib.sha256(recipe + identity.encode()).hexdigest()[:16]
    folder = user_cache_path("reflectory") / "int8" / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            model, partial = load(), Path(scratch, name)
            partial.mkdir()
            conversion.convert(model, partial / GRAPH)
            vocabulary = model.get_input_embeddings().weight.detach()
            np.save(partial / EMBEDDINGS, vocabulary.half().numpy())
            with suppress(OSError):  # Another process got there first.
                partial.rename(folder)
    return folder


class Int8Engine:
    def __init__(self, folder: Path, config: Any) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.enable_cpu_mem_arena = False  # It would keep the longest prompt's memory for good.
        # Idle threads would spin on the cores that the scorers need next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH, options, ["CPUExecutionProvider"]
        )
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")
        self._config = config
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
        logits = []
        for at, row in enumerate(rows):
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
            "embeddings": self._embeddings[np.array(ids)].astype(np.float32),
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
