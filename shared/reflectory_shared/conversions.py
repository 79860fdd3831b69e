"""Models in 8 bits: converted once, kept in the user's cache, and run by ONNX Runtime."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnxruntime
import torch
from platformdirs import user_cache_path
from transformers.utils.hub import cached_file, extract_commit_hash

from reflectory_shared.graph import Graph
from reflectory_shared.settings import Settings

GRAPH = "model.onnx"


def wanted(device: torch.device, settings: Settings) -> bool:
    return device.type == "cpu" and settings.precision == "auto"


def converted(identity: str, load: Callable[[], Any], convert: Callable[[Any, Path], None]) -> Any:
    """A session. `load` is called only if the cache has nothing for `identity` and this code."""
    recipe = b"".join(Path(inspect.getfile(code)).read_bytes() for code in (Graph, convert))
    name = hashlib.sha256(recipe + identity.encode()).hexdigest()[:16]
    folder = user_cache_path("reflectory") / "int8" / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch, torch.no_grad():
            partial = Path(scratch, name)
            partial.mkdir()
            convert(load(), partial / GRAPH)
            with suppress(OSError):  # Another process got there first.
                partial.rename(folder)
    return _session(folder / GRAPH)


def _session(path: Path) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.enable_cpu_mem_arena = False  # It would keep the longest input's memory for good.
    # Idle threads would spin on the cores that another model needs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def versioned(name: str) -> str:
    """name@revision. A folder has no revision, and its path is not a caller's business."""
    if Path(name).is_dir():
        return f"{Path(name).resolve().name}@local"
    commit = extract_commit_hash(cached_file(name, "config.json", local_files_only=True), None)
    return f"{name}@{(commit or 'main')[:12]}"


def state_of(name: str) -> str:
    """What tells one revision of a model, or one state of its folder, from another."""
    files = sorted(Path(name).resolve().glob("*"))
    return versioned(name) + repr([(f, f.stat().st_size, f.stat().st_mtime_ns) for f in files])
