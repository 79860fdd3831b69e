"""Write a BERT, RoBERTa or DeBERTa-v3 classifier as a graph with 8-bit weights."""

import math
from pathlib import Path
from typing import Any

import torch
from onnx import TensorProto

from reflectory_shared.graph import Graph

INPUTS = ("input_ids", "token_type_ids", "attention_mask")
MASKED = 1e9
_DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
    "pooler_hidden_act": "gelu",
    "conv_kernel_size": None,
    "embedding_size": None,
}


def supports(config: Any) -> bool:
    if config.model_type == "deberta-v2":
        usual = all(getattr(config, name, None) == value for name, value in _DEBERTA_V3.items())
        usual = usual and set(config.pos_att_type) == {"c2p", "p2c"}
    else:
        usual = config.model_type in ("bert", "roberta") and not config.is_decoder
    return usual and config.hidden_act == "gelu" and not hasattr(config, "quantization_config")


def convert(model: Any, path: Path) -> None:
    """It reads `INPUTS`, padded on the right."""
    graph, body = _Encoder(model.config), model.base_model
    relative = _Relative(graph, body.encoder) if model.config.model_type == "deberta-v2" else None
    state = graph.embed(body.embeddings)
    for layer in body.encoder.layer:
        attended = graph.attend(state, layer.attention.self, relative)
        if layer is body.encoder.layer[-1]:  # The head reads the first token alone.
            state, attended = (graph.add("Gather", s, [0], axis=1) for s in (state, attended))
        state = graph.residual(state, attended, layer.attention.output)
        inner = graph.add("Gelu", *graph.linear(state, layer.intermediate.dense))
        state = graph.residual(state, inner, layer.output)

    *_, pooler, head = (each for each in model.modules() if isinstance(each, torch.nn.Linear))
    pooled = graph.add("Gemm", graph.add("Flatten", state), pooler.weight.T, pooler.bias)
    pooled = graph.add("Gelu" if relative else "Tanh", pooled)
    inputs = dict.fromkeys(INPUTS, (TensorProto.INT64, ["rows", "tokens"]))
    graph.save(path, inputs, graph.add("Gemm", pooled, head.weight.T, head.bias))


class _Encoder(Graph):
    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config
        tokens = self.add("Gather", self.add("Shape", "input_ids"), 1)
        self.places = self.add("Range", 0, tokens, 1)
        seen = self.add("Cast", "attention_mask", to=TensorProto.FLOAT)
        self._mask = self.add(
            "Unsqueeze", self.add("Mul", self.add("Sub", seen, 1.0), MASKED), [1, 2]
        )

    def embed(self, module: Any) -> str:
        state = self.lookup(module.word_embeddings.weight, "input_ids")
        if self.config.model_type != "deberta-v2":
            first = module.padding_idx + 1 if self.config.model_type == "roberta" else 0
            places = self.lookup(module.position_embeddings.weight[first:], self.places)
            sides = self.lookup(module.token_type_embeddings.weight, "token_type_ids")
            state = self.add("Sum", state, places, sides)
        return self._norm(state, module.LayerNorm)

    def attend(self, state: str, module: Any, relative: "_Relative | None") -> str:
        names = ("query_proj", "key_proj", "value_proj") if relative else ("query", "key", "value")
        heads = self.config.num_attention_heads
        query, key, value = (
            self.add("Transpose", self.add("Reshape", each, [0, 0, heads, -1]), perm=[0, 2, 1, 3])
            for each in self.linear(state, *(getattr(module, name) for name in names))
        )
        terms = [self.add("MatMul", query, self.flipped(key))]
        terms += relative.terms(query, key, module) if relative else ()
        scale = 1 / math.sqrt(module.attention_head_size * len(terms))
        scores = self.add("Add", self.add("Mul", self.add("Sum", *terms), scale), self._mask)
        mixed = self.add("MatMul", self.add("Softmax", scores), value)
        return self.add("Reshape", self.add("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])

    def residual(self, state: str, update: str, module: Any) -> str:
        total = self.add("Add", state, *self.linear(update, module.dense))
        return self._norm(total, module.LayerNorm)

    def flipped(self, matrices: str) -> str:
        return self.add("Transpose", matrices, perm=[0, 1, 3, 2])

    def _norm(self, state: str, module: Any) -> str:
        return self.add("LayerNormalization", state, module.weight, module.bias, epsilon=module.eps)


class _Relative:
    """DeBERTa's attention between contents and distances. The distances are projected once."""

    def __init__(self, graph: _Encoder, encoder: Any) -> None:
        self._graph, self._table = graph, encoder.get_rel_embedding()
        buckets = encoder.get_rel_pos(torch.empty(1, graph.config.max_position_embeddings, 1))[0]
        every = (buckets + len(self._table) // 2).clamp(0, len(self._table) - 1)
        used = graph.add("Gather", graph.add("Gather", every, graph.places), graph.places, axis=1)
        low, high = (graph.add(kind, used, keepdims=0) for kind in ("ReduceMin", "ReduceMax"))
        self._within_reach = graph.add("Range", low, graph.add("Add", high, 1), 1)
        rows = graph.add("Shape", "input_ids", end=1)
        shape = graph.add("Concat", rows, [graph.config.num_attention_heads, 1, 1], axis=0)
        self._from_query = graph.add("Expand", graph.add("Sub", used, low), shape)
        self._from_key = graph.flipped(self._from_query)

    def terms(self, query: str, key: str, module: Any) -> list[str]:
        return [
            self._term(query, module.key_proj, self._from_query),
            self._graph.flipped(self._term(key, module.query_proj, self._from_key)),
        ]

    def _term(self, contents: str, project: Any, picks: str) -> str:
        graph = self._graph
        table = project(self._table).unflatten(1, (graph.config.num_attention_heads, -1))
        distances = graph.add("Transpose", graph.lookup(table, self._within_reach), perm=[1, 2, 0])
        return graph.add("GatherElements", graph.add("MatMul", contents, distances), picks, axis=3)
