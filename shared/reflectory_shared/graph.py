"""Build an ONNX graph whose linear layers multiply 8-bit integers, for ONNX Runtime on a CPU."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from scipy.linalg import hadamard

RUNTIME = "com.microsoft"
BLOCK = 64  # Features that are rotated together.
# A processor without VNNI sums pairs of products in 16 bits, which a larger weight could overflow.
WEIGHT_LEVELS = 64
INPUT_LEVELS = 127

Ports = Mapping[str, tuple[int, Sequence[int | str]]]  # Each one's data type and shape.


class Graph:
    """Values go by name. An input that is not a name becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, kind: str, *inputs: Any, more: Sequence[str] = (), **attributes: Any) -> str:
        """`more` names any outputs after the first."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [name, *more], **attributes))
        return name

    def constant(self, value: Any) -> str:
        name, tensor = f"constant{len(self._constants)}", torch.as_tensor(value).detach()
        self._constants.append(numpy_helper.from_array(tensor.contiguous().numpy(), name))
        return name

    def lookup(self, table: torch.Tensor, ids: str) -> str:
        """The table has 16 bits, and only the rows that are used are ever read from the disk."""
        return self.add("Cast", self.add("Gather", table.half(), ids), to=onnx.TensorProto.FLOAT)

    def linear(self, state: str, *layers: Any) -> list[str]:
        """Each layer's output for one input of rows, tokens and features.

        A few features are far larger than the rest, and would take up all of a token's levels.
        So a rotation spreads them out, and the weights undo it. Each token has a scale of its
        own, so that the rows of a batch do not affect each other.
        """
        size = math.gcd(layers[0].in_features, BLOCK)
        rotation = torch.tensor(hadamard(size)).float() / math.sqrt(size)
        blocks = self.add("Reshape", state, [0, 0, -1, size])
        turned = self.add("Reshape", self.add("MatMul", blocks, rotation), [0, 0, -1])
        largest = self.add("ReduceMax", self.add("Abs", turned), [-1])
        step = self.add("Mul", largest, 1 / INPUT_LEVELS)
        zero = self.constant(torch.tensor(128, dtype=torch.uint8))
        levels = self.add("QuantizeLinear", self.add("Div", turned, step), 1.0, zero)
        outputs = []
        for layer in layers:
            weight = (layer.weight.float().unflatten(1, (-1, size)) @ rotation).flatten(1)
            steps = weight.abs().amax(dim=1).clamp(min=1e-12) / WEIGHT_LEVELS
            rounded = weight.div_(steps[:, None]).round_().to(torch.int8).T
            product = self.add(
                "MatMulIntegerToFloat", levels, rounded, 1.0, steps, zero, domain=RUNTIME
            )
            output = self.add("Mul", product, step)
            outputs.append(output if layer.bias is None else self.add("Add", output, layer.bias))
        return outputs

    def save(self, path: Path, inputs: Ports, logits: str, more: Ports | None = None) -> None:
        self._nodes.append(helper.make_node("Identity", [logits], ["logits"]))
        outputs = {"logits": (onnx.TensorProto.FLOAT, ["rows", "labels"]), **(more or {})}
        given, returned = (
            [helper.make_tensor_value_info(name, *form) for name, form in ports.items()]
            for ports in (inputs, outputs)
        )
        model = helper.make_model(
            helper.make_graph(self._nodes, path.stem, given, returned),
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)],
            ir_version=10,
        )
        model.graph.initializer.extend(self._constants)
        onnx.save(model, path, save_as_external_data=True, location="weights")
