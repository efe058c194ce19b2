"""From raw estimates to answers on the target's scale, each with an interval. It is fitted out of fold."""

from dataclasses import dataclass

import numpy as np

from paraling.learners.criteria import Evidence
from paraling.types import Floats

EVIDENCE_A_SEGMENT, MOST_SEGMENTS = 80, 8  # independent utterances for each straight piece of the curve
# Of the labels' deviation. Flat predictions would differ between folds only by the training mean, which goes against
# the test set's, and so correlate with noise far below 0.
LEAST_SPREAD = 0.2
LEAST_WIDTH = 0.4  # of the mean
AT_AN_END = 3  # speakers, whose label shows that a scale ends there
FAR = 1e3  # deviations of the raw estimates; the curve runs straight that far


@dataclass(frozen=True)
class Scale:
    """A rising curve, and the interval's half-width along it, as values at some raw estimates."""

    knots: Floats
    values: Floats
    widths: Floats
    seen: Floats  # the least and greatest label, between which estimates stay
    ends: Floats  # the same for intervals; infinite unless the scale seems to end there

    def __call__(self, raw: Floats) -> Floats:
        estimates = np.interp(raw, self.knots, self.values).clip(*self.seen)
        widths = np.interp(raw, self.knots, self.widths)
        return np.column_stack([estimates, estimates - widths, estimates + widths]).clip(*self.ends)

    def thirds(self, answers: Floats) -> Floats:
        """How far each answer lies at the low end, in the middle and at the high end."""
        places = 2 * (answers[:, :1] - self.seen[0]) / (np.ptp(self.seen) or 1)
        return np.maximum(1 - np.abs(places - np.arange(3)), 0)


def _deviation(values: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.square(values - values @ weights) @ weights))


def _curve(raw: Floats, evidence: Evidence, segments: int) -> tuple[Floats, Floats]:
    """Knots, and their values by least squares with no slope below the least."""
    from scipy.optimize import nnls

    labels, weights = evidence.labels, evidence.weights
    if (spread := _deviation(raw, weights)) <= 1e-7 * np.abs(raw).max():
        return raw[0] + np.array([-1, 1]) * (1 + abs(raw[0])), np.full(2, labels @ weights)
    shares = np.arange(1, segments) / segments
    bends = (np.quantile(raw, shares) + np.interp(shares, [0, 1], np.quantile(raw, [0.01, 0.99]))) / 2
    knots = np.unique(np.r_[raw.min() - FAR * spread, bends, raw.max() + FAR * spread])
    ramps = np.clip(raw[:, None], knots[:-1], knots[1:])
    centres, least = weights @ ramps, LEAST_SPREAD * _deviation(labels, weights) / spread
    unexplained = labels - labels @ weights - least * (raw - raw @ weights)
    slopes = least + nnls((ramps - centres) * np.sqrt(weights)[:, None], unexplained * np.sqrt(weights))[0]
    return knots, labels @ weights + (np.clip(knots[:, None], knots[:-1], knots[1:]) - centres) @ slopes


def _reach(errors: Floats, evidence: Evidence, coverage: float) -> float:
    """What a new error stays within that often: a conformal quantile, for the number of independent utterances."""
    from scipy.special import stdtrit

    size, order = evidence.size, np.argsort(errors)
    if (level := coverage * (size + 1) / size) <= 1:
        return float(errors[order[np.searchsorted(evidence.weights[order].cumsum(), level - 1e-9)]])
    # They are too few to show it, so they are taken to be normal.
    normal = stdtrit(max(size - 2, 1), (1 + coverage) / 2) * np.sqrt(
        np.square(errors) @ evidence.weights * (1 + 1 / size)
    )
    return float(max(normal, errors.max()))


def _ends(seen: Floats, evidence: Evidence) -> Floats:
    is_end = [len(set(evidence.speakers[evidence.labels == end])) >= AT_AN_END for end in seen]
    is_amount = seen[0] >= 0 and evidence.size >= 10
    return np.where(is_end, seen, [0 if is_amount else -np.inf, np.inf])


def fit_scale(raw: Floats, evidence: Evidence, coverage: float, known: Floats) -> Scale:
    """`known` are values that the target can have."""
    raw, seen = raw.astype(np.float64), np.array([known.min(), known.max()])
    segments = int(np.clip(evidence.size // EVIDENCE_A_SEGMENT, 1, MOST_SEGMENTS))
    knots, values = _curve(raw, evidence, segments)
    errors = np.abs(np.interp(raw, knots, values).clip(*seen) - evidence.labels)
    widths = np.ones(len(knots))
    if len(knots) > 3 and errors.any():  # enough to see how errors vary along the scale
        line = np.polyfit(raw, errors / (errors @ evidence.weights), 1, w=np.sqrt(evidence.weights))
        widths = np.maximum(np.polyval(line, knots.clip(knots[1], knots[-2])), LEAST_WIDTH)
    fitted = np.sqrt(evidence.size / max(evidence.size - len(knots), 1))  # the curve has seen these errors
    widths *= fitted * _reach(errors / np.interp(raw, knots, widths), evidence, coverage)
    return Scale(knots, values, widths, seen, _ends(seen, evidence))
