"""Fold a trained LoRA adapter into its base model."""

import hashlib
import json
from pathlib import Path
from typing import Any

from reflectory_shared.errors import SetupError
from reflectory_shared.runtime import loading

ADAPTER_FILE = "adapter_model.safetensors"


def adapter_name(folder: Path) -> str:
    """name@digest."""
    if not (folder / ADAPTER_FILE).is_file():
        raise SetupError(f"{folder} holds no {ADAPTER_FILE}. `reflectory train` makes one.")
    digest = hashlib.sha256((folder / ADAPTER_FILE).read_bytes()).hexdigest()
    return f"{folder.resolve().name}@{digest[:12]}"


def adapter_base(folder: Path) -> str:
    config = json.loads((folder / "adapter_config.json").read_bytes())
    return str(config.get("base_model_name_or_path"))


def merge_adapter(model: Any, folder: Path) -> Any:
    from peft import PeftModel  # It takes seconds, and a converted model needs none of it.

    with loading(folder):
        adapted: Any = PeftModel.from_pretrained(model, str(folder), torch_device="cpu")
    return adapted.merge_and_unload().eval()
