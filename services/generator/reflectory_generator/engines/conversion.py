"""Write a Llama-style model as a graph with 8-bit weights."""

from pathlib import Path
from typing import Any

import torch
from onnx import TensorProto

from reflectory_shared.graph import RUNTIME, Graph


def supports(config: Any) -> bool:
    return (
        config.model_type == "llama"
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias or hasattr(config, "quantization_config"))
        and config.rope_parameters["rope_type"] in ("default", "linear", "llama3")
        and not any(
            size % 32 for size in (config.hidden_size, config.intermediate_size, config.head_dim)
        )
    )


def convert(model: Any, path: Path) -> None:
    """It reads `ids`, each row's `last` position, the `total` length and the cache."""
    config, body, graph = model.config, model.model, Graph()

    def norm(state: str, module: Any) -> str:
        weight, epsilon = module.weight.float(), module.variance_epsilon
        return graph.add("SimplifiedLayerNormalization", state, weight, epsilon=epsilon)

    positions = torch.arange(config.max_position_embeddings)[None]
    angles = body.rotary_emb(torch.zeros(1), positions)
    rotation = [graph.constant(each[0, :, : config.head_dim // 2]) for each in angles]
    state, caches = graph.lookup(body.embed_tokens.weight, "ids"), []
    for number, layer in enumerate(body.layers):
        attention, mlp = layer.self_attn, layer.mlp
        normal = norm(state, layer.input_layernorm)
        cache = [2 * number, 2 * number + 1]
        attended = graph.add(
            "GroupQueryAttention",
            *graph.linear(normal, attention.q_proj, attention.k_proj, attention.v_proj),
            *(f"past{n}" for n in cache),
            *("last", "total", *rotation),
            more=[f"present{n}" for n in cache],
            domain=RUNTIME,
            num_heads=config.num_attention_heads,
            kv_num_heads=config.num_key_value_heads,
            do_rotary=1,
        )
        caches += cache
        state = graph.add("Add", state, *graph.linear(attended, attention.o_proj))
        normal = norm(state, layer.post_attention_layernorm)
        gate, up = graph.linear(normal, mlp.gate_proj, mlp.up_proj)
        silu = graph.add("QuickGelu", gate, domain=RUNTIME, alpha=1.0)
        state = graph.add("Add", state, *graph.linear(graph.add("Mul", silu, up), mlp.down_proj))
    [logits] = graph.linear(
        norm(graph.add("Gather", state, [-1], axis=1), body.norm), model.lm_head
    )

    kept = TensorProto.FLOAT, ["rows", config.num_key_value_heads, "length", config.head_dim]
    inputs = {
        "ids": (TensorProto.INT64, ["rows", "tokens"]),
        "last": (TensorProto.INT32, ["rows"]),
        "total": (TensorProto.INT32, []),
        **{f"past{n}": kept for n in caches},
    }
    graph.save(path, inputs, graph.add("Flatten", logits), {f"present{n}": kept for n in caches})
