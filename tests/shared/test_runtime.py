import os

import pytest
import torch

from reflectory_shared.runtime import DEVICE_FAILED, run_model


def fail(error):
    raise error


def test_only_a_failed_device_ends_the_process(monkeypatch):
    codes = []
    monkeypatch.setattr(os, "_exit", codes.append)
    with pytest.raises(torch.OutOfMemoryError):
        run_model(lambda: fail(torch.OutOfMemoryError()))
    run_model(lambda: fail(torch.AcceleratorError()))
    assert codes == [DEVICE_FAILED]
