"""Late fusion of the streams' answers, fitted on those out of fold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from msgspec import Meta

from paraling.corpus.splits import speaker_groups
from paraling.formats.state import flatten, load_state, rebuild, save_state
from paraling.learners.calibration import calibrate, sharpening, softmax
from paraling.learners.criteria import ClassEvidence, Evidence, NumberEvidence
from paraling.learners.scale import Scale, fit_scale
from paraling.targets.base import Target
from paraling.targets.classes import Classes
from paraling.targets.numbers import Numbers, Ranks
from paraling.targets.options import Coverage
from paraling.types import Bools, Floats, Ints, Options

MOST_WEIGHTINGS, SAMPLED_WEIGHTINGS = 2_000_000, 200_000
BLOCK_VALUES = 1 << 20
HELD_OUT_GROUPS = 5
EVIDENCE_AN_ERROR = 0.7  # a weighting counts half as much for each further independent error that it makes
LIKELIHOOD_POWER = 4  # a mean over weightings never reaches 0, and would leave a poor stream too much


class FusionOptions(Options, frozen=True):
    fusion: Literal["smoothed", "grid", "mean"]
    fusion_step: Annotated[float, Meta(ge=0.001, le=1)]
    interval_coverage: Coverage


@dataclass(frozen=True)
class ClassFusion:
    evidence_type: ClassVar = ClassEvidence

    weights: Floats
    power: float = 1  # a mean of posteriors is less sure than their agreement warrants

    def __call__(self, answers: Floats) -> Floats:
        """streams × utterances × classes to utterances × classes."""
        mean = np.tensordot(self.weights, answers, 1)
        return softmax(self.power * np.log(np.maximum(mean, 1e-300, dtype=np.float64)))

    @classmethod
    def fit(cls, answers: Floats, evidence: Evidence, options: FusionOptions) -> Self:
        weights = _fit_weights(answers, evidence, options, _recalls, EVIDENCE_AN_ERROR)
        return cls(weights, sharpening(cls(weights)(answers), evidence))

    @staticmethod
    def recalibrated(answers: Floats, rest: Bools, evidence: Evidence) -> Floats:
        """A stream's answers, as if only the `rest` had calibrated them."""
        scores = np.log(np.maximum(answers, 1e-30, dtype=np.float64))
        return calibrate(scores[None, rest], evidence.among(rest))(scores)


@dataclass(frozen=True)
class NumberFusion:
    evidence_type: ClassVar = NumberEvidence

    weights: Floats
    scale: Scale

    def __call__(self, answers: Floats) -> Floats:
        return self.scale(self.weights @ answers[..., 0])

    @classmethod
    def fit(cls, answers: Floats, evidence: Evidence, options: FusionOptions) -> Self:
        weights = _fit_weights(answers, evidence, options, _likelihoods, LIKELIHOOD_POWER)
        raw = weights @ answers[..., 0]
        return cls(weights, fit_scale(raw, evidence, options.interval_coverage, np.r_[evidence.labels, raw]))

    @staticmethod
    def recalibrated(answers: Floats, rest: Bools, evidence: Evidence) -> Floats:
        return fit_scale(answers[rest, 0], evidence.among(rest), 0.5, evidence.labels)(answers[:, 0])


Fusion = ClassFusion | NumberFusion
FUSIONS: dict[type[Target], type[Fusion]] = {Classes: ClassFusion, Ranks: NumberFusion, Numbers: NumberFusion}


def save_fusion(fusion: Fusion, path: Path) -> None:
    save_state(path, flatten(fusion))


def load_fusion(path: Path) -> Fusion:
    return rebuild(Fusion, load_state(path))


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


def _recalls(grid: Floats, posteriors: Floats, evidence: Evidence) -> Floats:
    """The UAR of each weighted mean."""
    by_class = np.ascontiguousarray(posteriors.transpose(2, 0, 1), dtype=np.float32)
    labels, rows = evidence.labels, np.arange(len(evidence.labels))
    true = by_class[labels, :, rows].T
    by_class[labels, :, rows] = -1
    blocks = np.array_split(grid.astype(np.float32), 1 + len(grid) * len(labels) * len(by_class) // BLOCK_VALUES)
    return np.concatenate([(block @ true > (block @ by_class).max(axis=0)) @ evidence.weights for block in blocks])


def _likelihoods(grid: Floats, answers: Floats, evidence: Evidence) -> Floats:
    """The log likelihood of an utterance under each weighted mean, at its best slope, if errors are normal."""
    columns = np.vstack([answers[..., 0], evidence.labels]).astype(np.float64)
    covariance = np.cov(columns, aweights=evidence.weights, ddof=0)
    spreads = np.sum(grid @ covariance[:-1, :-1] * grid, axis=1) * covariance[-1, -1]
    explained = np.maximum(grid @ covariance[:-1, -1], 0) ** 2 / np.maximum(spreads, 1e-300)
    return -np.log(np.maximum(1 - explained, 1e-12)) / 2


def _fit_weights(
    answers: Floats,
    evidence: Evidence,
    options: FusionOptions,
    scores_of: Callable[[Floats, Floats, Evidence], Floats],
    strength: float,
) -> Floats:
    """`strength` is the log likelihood that one independent utterance adds for a whole point of score."""
    streams = len(answers)
    if options.fusion == "mean" or streams == 1:
        return np.full(streams, 1 / streams)
    grid = weight_grid(streams, options.fusion_step)
    scores = scores_of(grid, answers, evidence)
    if options.fusion == "grid":  # of the best, the most even
        return grid[np.lexsort((np.square(grid).sum(axis=1), -scores.round(9)))[0]]
    # The mean of all weightings, by their evidence: near the best with many people, and near even with few.
    weights = softmax(strength * evidence.size_between(answers) * scores) @ grid
    weights[weights < min(options.fusion_step, weights.max()) / 2] = 0  # so that prediction can skip the stream
    return weights / weights.sum()


def held_out_fusion(
    kind: type[Fusion],
    answers: Floats,
    evidence: Evidence,
    bands: Ints,
    options: FusionOptions,
    rng: np.random.Generator,
) -> Floats:
    """Each group of speakers, fused as the other groups would have it.

    Scored on the speakers that chose it, a fusion favours whichever stream was lucky with them, and so beats chance
    on noise. Calibration does that too, by flattening the unlucky ones, so it is also fitted again.
    """
    fused = kind.fit(answers, evidence, options)(answers)
    if len(answers) == 1:
        return fused
    evidence = replace(evidence, speakers=np.unique(evidence.speakers, return_inverse=True)[1])
    groups = speaker_groups(evidence.speakers, bands, HELD_OUT_GROUPS, rng)
    for rest in (groups != group for group in np.unique(groups)):
        if evidence.suffices(rest):
            calibrated = np.array([kind.recalibrated(stream, rest, evidence) for stream in answers])
            fused[~rest] = kind.fit(calibrated[:, rest], evidence.among(rest), options)(calibrated[:, ~rest])
    return fused
