"""Settings of the frame DNNs, apart from `dnn` so that reading them does not load torch."""

from typing import Annotated, Literal

from msgspec import Meta

from paraling.compute import NetworkOptions
from paraling.features.base import FrameKind
from paraling.types import Count, Natural, Options, Positive, Share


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
    dnn_count: Annotated[int, Meta(ge=2, multiple_of=2)]

    @property
    def pairs(self) -> int:
        return 1 if self.dnn_protocol == "halves" else self.dnn_count // 2
