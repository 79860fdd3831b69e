"""Write a Llama-style model as an ONNX graph with 8-bit weights, for ONNX Runtime."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

BLOCK = 32  # Weights that share a scale, as in llama.cpp's Q8_0.
INT8_ARITHMETIC = 4
RUNTIME = "com.microsoft"


def convert(model: Any, path: Path) -> None:
    """It reads `embeddings`, each row's `last` position, the `total` length and the cache."""
    config, body, graph = model.config, model.model, _Graph()
    positions = torch.arange(config.max_position_embeddings)[None]
    angles = body.rotary_emb(torch.zeros(1), positions)
    rotation = [graph.constant(each[0, :, : config.head_dim // 2]) for each in angles]
    state, caches = "embeddings", []
    for number, layer in enumerate(body.layers):
        attention, mlp = layer.self_attn, layer.mlp
        normal = graph.norm(state, layer.input_layernorm)
        packed = graph.linear(normal, attention.q_proj, attention.k_proj, attention.v_proj)
        cache = [f"{2 * number}", f"{2 * number + 1}"]
        attended = graph.add(
            "GroupQueryAttention",
            [packed, "", "", *(f"past{n}" for n in cache), "last", "total", *rotation],
            more=[f"present{n}" for n in cache],
            domain=RUNTIME,
            num_heads=config.num_attention_heads,
            kv_num_heads=config.num_key_value_heads,
            do_rotary=1,
        )
        caches += cache
        state = graph.add("Add", [state, graph.linear(attended, attention.o_proj)])
        normal = graph.norm(state, layer.post_attention_layernorm)
        gate = graph.add(
            "QuickGelu", [graph.linear(normal, mlp.gate_proj)], domain=RUNTIME, alpha=1.0
        )  # With this alpha it is SiLU.
        gated = graph.add("Mul", [gate, graph.linear(normal, mlp.up_proj)])
        state = graph.add("Add", [state, graph.linear(gated, mlp.down_proj)])
    final = graph.add("Gather", [state, graph.constant(torch.tensor(-1))], axis=1)
    logits = graph.linear(graph.norm(final, body.norm), model.lm_head)
    graph.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

    described = helper.make_tensor_value_info
    shape = ["rows", config.num_key_value_heads, "length", config.head_dim]
    inputs = [
        described("embeddings", TensorProto.FLOAT, ["rows", "tokens", config.hidden_size]),
        described("last", TensorProto.INT32, ["rows"]),
        described("total", TensorProto.INT32, []),
        *(described(f"past{n}", TensorProto.FLOAT, shape) for n in caches),
    ]
    outputs = [
        described("logits", TensorProto.FLOAT, ["rows", config.vocab_size]),
        *(described(f"present{n}", TensorProto.FLOAT, shape) for n in caches),
    ]
    whole = helper.make_model(
        helper.make_graph(graph.nodes, "generator", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)],
        ir_version=10,
    )
    onnx.save(whole, path, save_as_external_data=True, location="weights")


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(
        self, kind: str, inputs: list[str], more: list[str] | None = None, **attributes: Any
    ) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name, *(more or ())], **attributes))
        return name

    def constant(self, tensor: torch.Tensor) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(tensor.detach().contiguous().numpy(), name))
        return name

    def norm(self, state: str, module: Any) -> str:
        inputs = [state, self.constant(module.weight.float())]
        return self.add("SimplifiedLayerNormalization", inputs, epsilon=module.variance_epsilon)

    def linear(self, state: str, *modules: Any) -> str:
        """Several layers' outputs side by side."""
        weight = torch.cat([module.weight.detach() for module in modules]).float()
        blocks = weight.view(len(weight), -1, BLOCK)
        scales = blocks.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12) / 127
        levels = blocks.div_(scales).round_().add_(128).to(torch.uint8)
        return self.add(
            "MatMulNBits",
            [state, self.constant(levels), self.constant(scales[..., 0])],
            domain=RUNTIME,
            N=weight.shape[0],
            K=weight.shape[1],
            bits=8,
            block_size=BLOCK,
            accuracy_level=INT8_ARITHMETIC,
        )
