"""Late fusion of the streams' utterance posteriors, fitted on out-of-fold posteriors."""

from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from paraling.classifiers.calibration import calibrate, softmax
from paraling.classifiers.criteria import balanced_weights
from paraling.errors import UserError
from paraling.types import Floats, Ints, Options

MOST_WEIGHTINGS = 2_000_000
BLOCK_VALUES = 1 << 20
WEIGHT_PENALTY = 5.0  # in utterances


class FusionOptions(Options, frozen=True):
    fusion: Literal["log-linear", "grid", "mean"]
    fusion_step: Annotated[float, Meta(ge=0.001, le=1)]
    fusion_tasks: tuple[Annotated[str, Meta(pattern="^[a-z]+:.")], ...]


def _logs(posteriors: Floats) -> Floats:
    return np.log(np.maximum(posteriors, 1e-9))


@dataclass(frozen=True)
class Fusion:
    weights: Floats
    bias: Floats | None = None  # set for log-linear fusion

    def __call__(self, posteriors: Floats) -> Floats:
        """streams × utterances × classes to utterances × classes."""
        if self.bias is None:
            return np.tensordot(self.weights, posteriors, 1)
        return softmax(np.tensordot(self.weights, _logs(posteriors), 1) + self.bias)


def weight_grid(streams: int, step: float) -> Floats:
    """Every way to share 1 among the streams in multiples of `step`."""
    units = round(1 / step)
    if comb(units + streams - 1, streams - 1) > MOST_WEIGHTINGS:
        raise UserError(f"Over {MOST_WEIGHTINGS} weightings of {streams} streams: raise --fusion-step.")
    # Stars and bars: the gaps between the bars are the shares.
    bars = np.array([(-1, *cut, units + streams - 1) for cut in combinations(range(units + streams - 1), streams - 1)])
    return (np.diff(bars, axis=1) - 1) / units


def best_on_grid(posteriors: Floats, labels: Ints, step: float) -> Floats:
    """The weights with the highest UAR and, among those, the most even."""
    grid = weight_grid(len(posteriors), step)
    by_class = np.ascontiguousarray(posteriors.transpose(2, 0, 1), dtype=np.float32)
    rows = np.arange(len(labels))
    true = by_class[labels, :, rows].T
    by_class[labels, :, rows] = -1
    credit = balanced_weights(labels)
    blocks = np.array_split(grid.astype(np.float32), 1 + len(grid) * len(labels) * len(by_class) // BLOCK_VALUES)
    scores = np.concatenate([(block @ true > (block @ by_class).max(axis=0)) @ credit for block in blocks])
    return grid[np.lexsort((np.square(grid).sum(axis=1), -scores.round(9)))[0]]


def fit_fusion(posteriors: Floats, labels: Ints, options: FusionOptions) -> Fusion:
    streams = len(posteriors)
    if options.fusion == "mean" or streams == 1:
        return Fusion(np.full(streams, 1 / streams))
    if options.fusion == "grid":
        return Fusion(best_on_grid(posteriors, labels, options.fusion_step))
    fitted = calibrate(_logs(posteriors.astype(np.float64)), labels, len(labels), WEIGHT_PENALTY, least_slope=0)
    if not fitted.slopes.any():  # nothing is better than chance
        return Fusion(np.full(streams, 1 / streams))
    return Fusion(fitted.slopes, fitted.bias)
