"""With stand-ins for a GPU."""

import pytest
import torch

from paraling.errors import UserError, explain
from paraling.networks import compute
from paraling.settings import options_of


def test_a_gpu_that_is_too_old_for_the_build_is_passed_over_or_named(monkeypatch, request):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    compute._gpu_fault.cache_clear()
    request.addfinalizer(compute._gpu_fault.cache_clear)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert options_of(compute.DeviceOptions).torch_device().type == "cpu"
    with pytest.raises(UserError, match="no kernel image"):
        options_of(compute.DeviceOptions, device="cuda").torch_device()


def test_a_full_gpu_is_explained():
    assert "--nj 1" in explain(torch.OutOfMemoryError()) and explain(RuntimeError()) is None
