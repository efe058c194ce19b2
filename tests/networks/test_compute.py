"""With stand-ins for a GPU."""

import pytest
import torch

from paraling.errors import UserError, explain
from paraling.networks import compute
from paraling.settings import options_of
from paraling.streams.encoder import EncoderOptions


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


@pytest.mark.parametrize(("flags", "precision"), [("avx2", "float32"), ("avx2 avx512_bf16", "bfloat16")])
def test_precision_is_settled_once_and_holds_on_another_processor(tmp_path, monkeypatch, flags, precision):
    monkeypatch.setattr(compute, "PROCESSORS", tmp_path / "cpuinfo")
    (tmp_path / "cpuinfo").write_text(flags)
    settled = options_of(compute.NetworkOptions, device="cpu").settled()
    (tmp_path / "cpuinfo").write_text("avx512_bf16" if precision == "float32" else "")
    assert settled.torch_dtype() == getattr(torch, precision)


@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_only_whisper_on_a_processor_gets_int8(models, monkeypatch, precision):
    def settled(kind, family="whisper"):
        return options_of(kind, encoder_model=models / family, precision=precision).settled()

    monkeypatch.setattr(compute.NetworkOptions, "_has_bfloat16", lambda _: True)
    monkeypatch.setattr(compute.DeviceOptions, "uses_gpu", lambda _: False)
    assert settled(EncoderOptions).precision == "int8"
    assert settled(EncoderOptions, "hubert").precision == settled(compute.NetworkOptions).precision == "bfloat16"
    monkeypatch.setattr(compute.DeviceOptions, "uses_gpu", lambda _: True)
    on_gpu = settled(EncoderOptions)
    assert (on_gpu.precision, on_gpu.uses_gpu()) == (("bfloat16", True) if precision == "auto" else ("int8", False))
