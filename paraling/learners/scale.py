"""From raw estimates to answers on the target's scale, each with an interval. It is fitted out of fold."""

from dataclasses import dataclass

import numpy as np

from paraling.learners.criteria import Evidence
from paraling.types import Floats

# Of the labels' deviation. Flat predictions would differ between folds only by the training mean, which goes against
# the test set's, and so correlate with noise far below 0.
LEAST_SPREAD = 0.2
LEAST_WIDTH = 0.4  # of the mean
AT_AN_END = 3  # speakers, whose label shows that a scale ends there
ENOUGH_FOR_WIDTHS = 150  # independent utterances, to see how errors vary along the scale


@dataclass(frozen=True)
class Scale:
    slope: float
    offset: float
    places: Floats  # two estimates, between which the interval's half-width changes evenly
    widths: Floats
    seen: Floats  # the least and greatest label, between which estimates stay
    ends: Floats  # the same for intervals; infinite unless the scale seems to end there

    def __call__(self, raw: Floats) -> Floats:
        estimates = (self.slope * raw + self.offset).clip(*self.seen)
        widths = np.interp(estimates, self.places, self.widths)
        return np.column_stack([estimates, estimates - widths, estimates + widths]).clip(*self.ends)

    def thirds(self, answers: Floats) -> Floats:
        """How far each answer lies at the low end, in the middle and at the high end."""
        places = 2 * (answers[:, :1] - self.seen[0]) / (np.ptp(self.seen) or 1)
        return np.maximum(1 - np.abs(places - np.arange(3)), 0)


def _deviation(values: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.square(values - values @ weights) @ weights))


def _line(raw: Floats, evidence: Evidence) -> tuple[float, float]:
    """The slope and the offset, by least squares with no slope below the least."""
    labels, weights, slope = evidence.labels, evidence.weights, 0.0
    if (spread := _deviation(raw, weights)) > 1e-7 * np.abs(raw).max() + 1e-12:
        fitted = (raw - raw @ weights) * (labels - labels @ weights) @ weights / spread**2
        slope = max(float(fitted), LEAST_SPREAD * _deviation(labels, weights) / spread)
    return slope, float(labels @ weights - slope * (raw @ weights))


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
    labels, slack = evidence.labels, 1e-5 * np.abs(seen).max()  # for the rounding of an archive
    extremes = np.array([labels.min(), labels.max()])
    is_end = np.abs(extremes - seen) <= slack
    is_end &= [len(set(evidence.speakers[labels == end])) >= AT_AN_END for end in extremes]
    is_amount = seen[0] >= 0 and evidence.size >= 10
    return np.where(is_end, extremes, [0 if is_amount else -np.inf, np.inf])


def fit_scale(raw: Floats, evidence: Evidence, coverage: float, known: Floats) -> Scale:
    """`known` are values that the target can have."""
    raw, seen = raw.astype(np.float64), np.array([known.min(), known.max()])
    slope, offset = _line(raw, evidence)
    estimates = (slope * raw + offset).clip(*seen)
    errors, places, widths = np.abs(estimates - evidence.labels), np.quantile(estimates, [0.1, 0.9]), np.ones(2)
    if evidence.size >= ENOUGH_FOR_WIDTHS and errors.any() and places[0] < places[1]:
        along = np.interp(estimates, places, [0, 1])
        line = np.polyfit(along, errors / (errors @ evidence.weights), 1, w=np.sqrt(evidence.weights))
        widths = np.maximum(np.polyval(line, [0, 1]), LEAST_WIDTH)
    fitted = np.sqrt(evidence.size / max(evidence.size - 2, 1))  # the line has seen these errors
    widths *= fitted * _reach(errors / np.interp(estimates, places, widths), evidence, coverage)
    return Scale(slope, offset, places, widths, seen, _ends(seen, evidence))
