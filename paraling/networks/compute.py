"""Where torch runs, and in which precision."""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import msgspec

from paraling.engine.jobs import IN_A_JOB
from paraling.errors import UserError
from paraling.types import Options

if TYPE_CHECKING:
    import torch

PROCESSORS = Path("/proc/cpuinfo")


@cache
def _gpu_fault() -> str:
    """Why the GPU cannot be used, or "". torch lists one that is too old for its kernels, so one is tried."""
    import torch

    if not torch.cuda.is_available():
        return "this build of torch sees no GPU"
    if os.environ.get(IN_A_JOB):  # and so in no process of the user's
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its sums only with this
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except RuntimeError as error:
        return f"this build of torch cannot use the GPU ({str(error).strip().splitlines()[0]})"
    return ""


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
    precision: Literal["auto", "float32", "bfloat16", "int8"]

    def _has_bfloat16(self) -> bool:
        if not self.uses_gpu():  # without loading torch, which a step with nothing to do must not wait for
            return PROCESSORS.is_file() and "avx512_bf16" in PROCESSORS.read_text()
        import torch

        # A cluster's GPUs cannot be asked from its login node.
        return bool(_gpu_fault()) or torch.cuda.is_bf16_supported(including_emulation=False)

    def settled(self) -> Self:
        """With `auto` decided here, so that jobs on other machines do not each decide it their own way."""
        return self.in_floating_point()

    def in_floating_point(self) -> Self:
        """It is bfloat16 only where the hardware has it: emulated, it is slower than float32. Only Whisper's
        encoder has int8, so for any other network that is as `auto`.
        """
        if self.precision in ("float32", "bfloat16"):
            return self
        return msgspec.structs.replace(self, precision="bfloat16" if self._has_bfloat16() else "float32")

    def torch_dtype(self) -> "torch.dtype":
        import torch

        return getattr(torch, self.in_floating_point().precision)
