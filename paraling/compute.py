"""Where torch runs, and in which precision."""

from typing import TYPE_CHECKING, Literal

from paraling.errors import UserError
from paraling.types import Options

if TYPE_CHECKING:
    import torch


class DeviceOptions(Options, frozen=True):
    device: Literal["auto", "cpu", "cuda"]

    def torch_device(self) -> "torch.device":
        import torch

        if self.device == "cuda" and not torch.cuda.is_available():
            raise UserError("--device cuda: this build of torch sees no GPU. Use --device cpu.")
        return torch.device("cuda" if self.device != "cpu" and torch.cuda.is_available() else "cpu")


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
