"""Savings of time and memory that let a large encoder run on a laptop."""

from typing import Any

import torch
from torch.nn.utils.parametrize import register_parametrization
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
