"""Settings of the frame DNNs, apart from `dnn` so that reading them does not load torch."""

from typing import Annotated, Literal

from msgspec import Meta

from paraling.frames.base import FrameKind
from paraling.networks.compute import NetworkOptions
from paraling.types import Count, Natural, Options, Positive, Share

Even = Annotated[int, Meta(ge=2, multiple_of=2)]


class DnnOptions(NetworkOptions, frozen=True):
    dnn_context: Natural
    dnn_stride: Count
    dnn_layers: Count
    dnn_units: Count
    dnn_schedule: Literal["one-cycle", "newbob"]
    dnn_steps: Count
    dnn_passes: Count
    dnn_batch_size: Count
    dnn_learning_rate: Positive
    dnn_input_noise: Share
    dnn_balance: bool


class EnsembleOptions(NetworkOptions, frozen=True):
    dnn_frames: FrameKind
    dnn_protocol: Literal["ensemble", "halves"]
    dnn_count: Even

    @property
    def pairs(self) -> int:
        return 1 if self.dnn_protocol == "halves" else self.dnn_count // 2

    def panels(self) -> dict[str, list[int]]:
        """The networks whose posteriors are averaged: all of them under "" and, with `halves`, each alone too."""
        whole = {"": list(range(2 * self.pairs))}
        return whole | {"half1": [0], "half2": [1]} if self.dnn_protocol == "halves" else whole


class TeamOptions(Options, frozen=True):
    dnn_together: Even | Literal["auto"]

    def teams(self, ensemble: EnsembleOptions) -> list[range]:
        """The numbers of the pairs, in groups that each train as one batched model."""
        auto = ensemble.pairs if ensemble.device == "cuda" else 1
        size, pairs = auto if self.dnn_together == "auto" else self.dnn_together // 2, range(1, ensemble.pairs + 1)
        return [pairs[start : start + size] for start in range(0, len(pairs), size)]
