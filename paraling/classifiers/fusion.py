"""Late fusion of the streams' utterance posteriors, fitted on out-of-fold posteriors."""

from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from paraling.classifiers.calibration import softmax
from paraling.classifiers.criteria import balanced_weights
from paraling.errors import UserError
from paraling.types import Floats, Ints, Options

MOST_WEIGHTINGS = 2_000_000
BLOCK_VALUES = 1 << 20
EVIDENCE_AN_ERROR = 0.7  # a weighting counts half as much for each further error that it makes


class FusionOptions(Options, frozen=True):
    fusion: Literal["smoothed", "grid", "mean"]
    fusion_step: Annotated[float, Meta(ge=0.001, le=1)]
    fusion_tasks: tuple[Annotated[str, Meta(pattern="^[a-z]+:.")], ...]


@dataclass(frozen=True)
class Fusion:
    weights: Floats

    def __call__(self, posteriors: Floats) -> Floats:
        """streams × utterances × classes to utterances × classes."""
        return np.tensordot(self.weights, posteriors, 1)


def weight_grid(streams: int, step: float) -> Floats:
    """Every way to share 1 among the streams in multiples of `step`."""
    units = round(1 / step)
    if comb(units + streams - 1, streams - 1) > MOST_WEIGHTINGS:
        raise UserError(f"Over {MOST_WEIGHTINGS} weightings of {streams} streams: raise --fusion-step.")
    # Stars and bars: the gaps between the bars are the shares.
    bars = np.array([(-1, *cut, units + streams - 1) for cut in combinations(range(units + streams - 1), streams - 1)])
    return (np.diff(bars, axis=1) - 1) / units


def _grid_scores(grid: Floats, posteriors: Floats, labels: Ints) -> Floats:
    """The UAR of each weighted mean."""
    by_class = np.ascontiguousarray(posteriors.transpose(2, 0, 1), dtype=np.float32)
    rows = np.arange(len(labels))
    true = by_class[labels, :, rows].T
    by_class[labels, :, rows] = -1
    credit = balanced_weights(labels)
    blocks = np.array_split(grid.astype(np.float32), 1 + len(grid) * len(labels) * len(by_class) // BLOCK_VALUES)
    return np.concatenate([(block @ true > (block @ by_class).max(axis=0)) @ credit for block in blocks])


def fit_fusion(posteriors: Floats, labels: Ints, options: FusionOptions) -> Fusion:
    streams = len(posteriors)
    if options.fusion == "mean" or streams == 1:
        return Fusion(np.full(streams, 1 / streams))
    grid = weight_grid(streams, options.fusion_step)
    scores = _grid_scores(grid, posteriors, labels)
    if options.fusion == "grid":  # of the best, the most even
        return Fusion(grid[np.lexsort((np.square(grid).sum(axis=1), -scores.round(9)))[0]])
    # The mean of all weightings, by their evidence: near the best with much data, and near even with little.
    weights = softmax(EVIDENCE_AN_ERROR * len(labels) * scores) @ grid
    weights[weights < min(options.fusion_step, weights.max()) / 2] = 0  # so that prediction can skip the stream
    return Fusion(weights / weights.sum())
