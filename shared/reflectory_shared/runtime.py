"""Where and how a local model runs. This imports torch, so the gateway does not import it."""

import asyncio
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch.nn.utils.parametrize import register_parametrization

from reflectory_shared.errors import SetupError
from reflectory_shared.logs import log
from reflectory_shared.settings import Settings

T = TypeVar("T")

DEVICE_FAILED = 70

_thread = ThreadPoolExecutor(max_workers=1)

# On a CPU, torch's two caches each keep 1,024 kernels. Every length of input makes new ones, and
# they add up to hundreds of megabytes. Both limits are read when the first model runs.
for _cache in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "64")


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise SetupError(f"REFLECTORY_DEVICE is {name}, but torch sees no such GPU.")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is several times slower."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def weight_type(settings: Settings) -> torch.dtype:
    return torch.float32 if settings.precision == "float32" else torch.bfloat16


def serve_on(device: torch.device, model: Any) -> None:
    """Move a model to a device, whether or not that computes in the model's data type."""
    model.to(device)
    if model.dtype == torch.bfloat16 and not has_bfloat16(device):
        compute_in_float32(model)


def compute_in_float32(model: Any) -> None:
    """Keep the weights in 16 bits, and widen each one only while it is in use."""
    vocabulary = model.get_input_embeddings()
    vocabulary.register_forward_hook(lambda _module, _ids, rows: rows.float())
    for module in [each for each in model.modules() if each is not vocabulary]:
        for name, _ in list(module.named_parameters(recurse=False)):
            register_parametrization(module, name, _Widen(), unsafe=True)


class _Widen(torch.nn.Module):
    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return weight.float()


@contextmanager
def loading(name: object) -> Iterator[None]:
    """Report a model that is missing or of the wrong kind as a fault in the setup."""
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise SetupError(f"Cannot load {name}: {cause}") from error


async def in_turn(work: Callable[[], T]) -> T:
    """Run a short piece of a model's work, off the event loop.

    All models in a process share one thread. So none fights another for the cores, and no
    tokenizer is used by two callers at once.
    """
    return await asyncio.get_running_loop().run_in_executor(_thread, _guarded, work)


def run_model(work: Callable[[], T]) -> T:
    """`in_turn`, for a caller that has no event loop."""
    return _thread.submit(_guarded, work).result()


def _guarded(work: Callable[[], T]) -> T:
    try:
        with torch.inference_mode():
            return work()
    except torch.AcceleratorError as error:  # Unlike running out of memory, this spoils the GPU.
        log.critical("The device failed, so this process ends to be restarted.", exc_info=error)
        os._exit(DEVICE_FAILED)
