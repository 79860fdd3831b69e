"""Fold a trained LoRA adapter into its base model."""

import hashlib
from pathlib import Path
from typing import Any

from peft import PeftModel

from reflectory_shared.errors import SetupError
from reflectory_shared.runtime import loading

ADAPTER_FILE = "adapter_model.safetensors"


def adapter_file(folder: Path) -> Path:
    if not (folder / ADAPTER_FILE).is_file():
        raise SetupError(f"{folder} holds no {ADAPTER_FILE}. `reflectory train` makes one.")
    return folder / ADAPTER_FILE


def merge_adapter(model: Any, folder: Path) -> tuple[Any, str]:
    """The adapted model, and the adapter's name@digest."""
    digest = hashlib.sha256(adapter_file(folder).read_bytes()).hexdigest()
    with loading(folder):
        adapted: Any = PeftModel.from_pretrained(model, str(folder), torch_device="cpu")
    return adapted.merge_and_unload().eval(), f"{folder.resolve().name}@{digest[:12]}"
