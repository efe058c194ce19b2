"""Where torch runs, and in which precision."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Literal

from paraling.errors import UserError
from paraling.types import Options

if TYPE_CHECKING:
    import torch

GPU_IS_FULL = "The GPU's memory is full. Give --nj 1, a smaller model or --dnn-together, or --device cpu."


@cache
def _gpu_fault() -> str:
    """Why the GPU cannot be used, or "". torch lists one that is too old for its kernels, so one is tried."""
    import torch

    if not torch.cuda.is_available():
        return "this build of torch sees no GPU"
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its sums only with this
    try:
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except RuntimeError as error:
        return f"this build of torch cannot use the GPU ({str(error).strip().splitlines()[0]})"
    torch.use_deterministic_algorithms(True, warn_only=True)
    return ""


@contextmanager
def explaining_a_full_gpu() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "torch" in sys.modules and isinstance(error, sys.modules["torch"].OutOfMemoryError):
            raise UserError(GPU_IS_FULL) from error
        raise


class DeviceOptions(Options, frozen=True):
    device: Literal["auto", "cpu", "cuda"]

    def uses_gpu(self) -> bool:
        """It loads torch only on a machine that has NVIDIA's driver."""
        return self.device == "cuda" or (
            self.device == "auto" and bool(shutil.which("nvidia-smi")) and not _gpu_fault()
        )

    def torch_device(self) -> "torch.device":
        import torch

        if self.device == "cuda" and _gpu_fault():
            raise UserError(f"--device cuda: {_gpu_fault()}. Use --device cpu.")
        return torch.device("cpu" if self.device == "cpu" or _gpu_fault() else "cuda")


class NetworkOptions(DeviceOptions, frozen=True):
    precision: Literal["auto", "float32", "bfloat16"]

    def torch_dtype(self) -> "torch.dtype":
        """`auto` is bfloat16 only where the hardware has it: emulated, it is slower than float32."""
        import torch

        if self.precision != "auto":
            return getattr(torch, self.precision)
        if self.torch_device().type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = torch.cpu.get_capabilities().get("avx512_bf16", False)
        return torch.bfloat16 if native else torch.float32
