"""A saving of time that lets a large encoder run on a laptop."""

from typing import Any

import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention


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
