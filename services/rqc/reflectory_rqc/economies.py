"""Savings of time and memory that let large encoders run on a laptop."""

from typing import Any
from weakref import WeakValueDictionary

import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention

_loaded: WeakValueDictionary[tuple[str, str], torch.Tensor] = WeakValueDictionary()


def share_weights(base: str, model: torch.nn.Module) -> None:
    """Two adapters of one base leave its vocabulary and lower layers alike. Hold those once."""
    for name, weight in model.named_parameters():
        first = _loaded.setdefault((base, name), weight)
        if first.device == weight.device and torch.equal(first, weight):
            weight.data = first.data


def skip_unused_positions(model: torch.nn.Module) -> None:
    """DeBERTa projects 512 relative positions in every layer, most of a short input's cost."""
    for module in model.modules():
        if isinstance(module, DisentangledSelfAttention) and module.relative_attention:
            module.register_forward_pre_hook(_within_reach, with_kwargs=True)


def _within_reach(attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    table = kwargs["rel_embeddings"]
    middle, tokens = len(table) // 2, args[0].shape[1]
    attention.pos_ebd_size = reach = min(middle, tokens)
    return args, kwargs | {"rel_embeddings": table[middle - reach : middle + reach]}
