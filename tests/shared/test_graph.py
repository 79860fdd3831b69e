"""An 8-bit linear layer against the float one."""

import pytest
import torch
from onnx import TensorProto

from reflectory_shared.conversions import converted
from reflectory_shared.graph import Graph


def convert(layer, path):
    graph = Graph()
    inputs = {"state": (TensorProto.FLOAT, ["rows", 1, layer.in_features])}
    graph.save(path, inputs, graph.add("Flatten", *graph.linear("state", layer)))


@pytest.fixture(scope="module")
def both():
    torch.manual_seed(0)
    layer = torch.nn.Linear(256, 64).requires_grad_(False)
    layer.weight[:, 7] = 0
    session = converted("one layer", lambda: layer, convert)
    return layer, lambda rows: torch.tensor(session.run(None, {"state": rows[:, None].numpy()})[0])


def test_a_quiet_row_keeps_its_precision_beside_a_loud_one(both):
    layer, ours = both
    rows = torch.randn(3, 256) * torch.tensor([[1], [1e4], [0]])
    assert ((ours(rows) - layer(rows)).norm(dim=1) < 0.02 * layer(rows).norm(dim=1)).all()
    torch.testing.assert_close(ours(rows)[:1], ours(rows[:1]), atol=0.01, rtol=0)
