"""Load a local model with its adapter, and choose the engine that suits it and the hardware."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from reflectory_generator import weights
from reflectory_generator.engines import conversion, static
from reflectory_generator.engines.base import Engine
from reflectory_generator.engines.int8 import Int8Engine
from reflectory_generator.engines.plain import PlainEngine
from reflectory_shared import conversions
from reflectory_shared.adapters import adapter_name, merge_adapter
from reflectory_shared.runtime import choose_device, loading, serve_on, weight_type
from reflectory_shared.settings import Settings


@dataclass(frozen=True)
class Model:
    name: str
    tokenizer: Any
    engine: Engine
    ends: frozenset[int]  # The tokens with which it stops.
    context: int | None
    on_gpu: bool


def load_model(settings: Settings) -> Model:
    profile, device = settings.chosen_profile, choose_device(settings.device)
    adapter = settings.adapter or (weights.GENERATOR if profile.tuned else None)
    suffix = f"+{adapter_name(adapter)}" if adapter else ""

    def load() -> Any:
        model = AutoModelForCausalLM.from_pretrained(profile.model, dtype=weight_type(settings))
        return merge_adapter(model, adapter) if adapter else model

    with loading(profile.model), torch.no_grad():
        tokenizer = AutoTokenizer.from_pretrained(profile.model)
        config = AutoConfig.from_pretrained(profile.model)
        name = conversions.versioned(profile.model) + suffix
        engine: Engine
        if conversions.wanted(device, settings) and conversion.supports(config):
            identity = conversions.state_of(profile.model) + suffix
            engine = Int8Engine(conversions.converted(identity, load, conversion.convert), config)
        else:
            model = load()
            serve_on(device, model)
            engine = static.StaticEngine(model) if static.supports(model) else PlainEngine(model)
    context = getattr(config, "max_position_embeddings", None)
    ends = _ends(profile.model, config)
    return Model(name, tokenizer, engine, ends, context, on_gpu=device.type == "cuda")


def _ends(name: str, config: Any) -> frozenset[int]:
    """The profile alone decides the sampling: of the model's own defaults, only these are kept."""
    try:
        ends: Any = GenerationConfig.from_pretrained(name).eos_token_id
    except OSError:
        ends = getattr(config, "eos_token_id", None)
    return frozenset([ends] if isinstance(ends, int) else ends or ())
