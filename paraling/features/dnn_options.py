"""Settings of the frame DNNs, apart from `dnn` so that reading them does not load torch."""

from typing import Annotated, Literal

from msgspec import Meta

from paraling.compute import NetworkOptions
from paraling.features.base import FrameKind
from paraling.types import Count, Natural, Options, Positive, Share

Even = Annotated[int, Meta(ge=2, multiple_of=2)]


class DnnOptions(NetworkOptions, frozen=True):
    dnn_context: Natural
    dnn_stride: Count
    dnn_layers: Count
    dnn_units: Count
    dnn_schedule: Literal["one-cycle", "newbob"]
    dnn_steps: Count
    dnn_batch_size: Count
    dnn_learning_rate: Positive
    dnn_input_noise: Share
    dnn_balance: bool


class EnsembleOptions(Options, frozen=True):
    dnn_frames: FrameKind
    dnn_protocol: Literal["ensemble", "halves"]
    dnn_count: Even
    dnn_together: Even | Literal["auto"]

    @property
    def pairs(self) -> int:
        return 1 if self.dnn_protocol == "halves" else self.dnn_count // 2

    def pairs_together(self, device: str) -> int:
        if self.dnn_together == "auto":
            return self.pairs if device == "cuda" else 1
        return min(self.pairs, self.dnn_together // 2)
