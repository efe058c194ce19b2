"""Late fusion of the streams' utterance posteriors, fitted on out-of-fold posteriors."""

from dataclasses import dataclass
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from paraling.corpus.splits import speaker_groups
from paraling.formats.state import flatten, load_state, rebuild, save_state
from paraling.learners.calibration import calibrate, sharpening, softmax
from paraling.learners.criteria import Evidence
from paraling.types import Floats, Options

MOST_WEIGHTINGS, SAMPLED_WEIGHTINGS = 2_000_000, 200_000
BLOCK_VALUES = 1 << 20
HELD_OUT_GROUPS = 5
EVIDENCE_AN_ERROR = 0.7  # a weighting counts half as much for each further independent error that it makes


class FusionOptions(Options, frozen=True):
    fusion: Literal["smoothed", "grid", "mean"]
    fusion_step: Annotated[float, Meta(ge=0.001, le=1)]


@dataclass(frozen=True)
class Fusion:
    weights: Floats
    power: float = 1  # a mean of posteriors is less sure than their agreement warrants

    def __call__(self, posteriors: Floats) -> Floats:
        """streams × utterances × classes to utterances × classes."""
        mean = np.tensordot(self.weights, posteriors, 1)
        return softmax(self.power * np.log(np.maximum(mean, 1e-300, dtype=np.float64)))

    def save(self, path: Path) -> None:
        save_state(path, flatten(self))

    @classmethod
    def load(cls, path: Path) -> "Fusion":
        return rebuild(cls, load_state(path))


def weight_grid(streams: int, step: float) -> Floats:
    """Every way to share 1 among the streams in multiples of `step` or, if those are too many, a sample of them."""
    units = round(1 / step)
    if comb(units + streams - 1, streams - 1) > MOST_WEIGHTINGS:
        rng = np.random.default_rng(0)
        drawn = rng.multinomial(units, rng.dirichlet(np.ones(streams), SAMPLED_WEIGHTINGS))  # each as likely
        return np.vstack([np.eye(streams), drawn / units])
    # Stars and bars: the gaps between the bars are the shares.
    bars = np.array([(-1, *cut, units + streams - 1) for cut in combinations(range(units + streams - 1), streams - 1)])
    return (np.diff(bars, axis=1) - 1) / units


def _grid_scores(grid: Floats, posteriors: Floats, evidence: Evidence) -> Floats:
    """The UAR of each weighted mean."""
    by_class = np.ascontiguousarray(posteriors.transpose(2, 0, 1), dtype=np.float32)
    labels, rows = evidence.labels, np.arange(len(evidence.labels))
    true = by_class[labels, :, rows].T
    by_class[labels, :, rows] = -1
    blocks = np.array_split(grid.astype(np.float32), 1 + len(grid) * len(labels) * len(by_class) // BLOCK_VALUES)
    return np.concatenate([(block @ true > (block @ by_class).max(axis=0)) @ evidence.weights for block in blocks])


def _fit_weights(posteriors: Floats, evidence: Evidence, options: FusionOptions) -> Floats:
    streams = len(posteriors)
    if options.fusion == "mean" or streams == 1:
        return np.full(streams, 1 / streams)
    grid = weight_grid(streams, options.fusion_step)
    scores = _grid_scores(grid, posteriors, evidence)
    if options.fusion == "grid":  # of the best, the most even
        return grid[np.lexsort((np.square(grid).sum(axis=1), -scores.round(9)))[0]]
    # The mean of all weightings, by their evidence: near the best with many people, and near even with few.
    weights = softmax(EVIDENCE_AN_ERROR * evidence.size_between(posteriors) * scores) @ grid
    weights[weights < min(options.fusion_step, weights.max()) / 2] = 0  # so that prediction can skip the stream
    return weights / weights.sum()


def fit_fusion(posteriors: Floats, evidence: Evidence, options: FusionOptions) -> Fusion:
    weights = _fit_weights(posteriors, evidence, options)
    return Fusion(weights, sharpening(Fusion(weights)(posteriors), evidence))


def held_out_fusion(posteriors: Floats, evidence: Evidence, options: FusionOptions, rng: np.random.Generator) -> Floats:
    """Each group of speakers, fused as the other groups would have it.

    Scored on the speakers that chose it, a fusion favours whichever stream was lucky with them, and so beats chance
    on noise. Calibration does that too, by flattening the unlucky ones, so it is also fitted again.
    """
    fused = fit_fusion(posteriors, evidence, options)(posteriors)
    if len(posteriors) == 1:
        return fused
    speakers = np.unique(evidence.speakers, return_inverse=True)[1]
    groups = speaker_groups(speakers, evidence.labels, HELD_OUT_GROUPS, rng)
    scores = np.log(np.maximum(posteriors, 1e-30, dtype=np.float64))
    for group in np.unique(groups):
        rest = groups != group
        if set(evidence.labels[rest]) == set(evidence.labels):
            others = Evidence(evidence.labels[rest], speakers[rest])
            calibrated = np.array([calibrate(stream[None, rest], others)(stream) for stream in scores])
            fused[~rest] = fit_fusion(calibrated[:, rest], others, options)(calibrated[:, ~rest])
    return fused
