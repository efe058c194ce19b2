"""From class scores to posteriors: softmax(a·scores + b), fitted on out-of-fold scores."""

from dataclasses import dataclass

import numpy as np

from paraling.learners.criteria import Evidence
from paraling.types import Floats

BIAS_PENALTY = 5.0  # in independent utterances: on a small set, free offsets would fit its noise
POWER_PENALTY = 10.0  # a prior on the logarithm of the power, with a deviation of 0.3
LEAST_SLOPE = 1e-3  # so that scores no better than chance still decide the class


def softmax(logits: Floats) -> Floats:
    """Not SciPy's, whose import would be a quarter of a prediction's time."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Calibration:
    slope: float
    bias: Floats

    def __call__(self, scores: Floats) -> Floats:
        return softmax(self.slope * scores + self.bias)


def calibrate(scores: Floats, evidence: Evidence) -> Calibration:
    """Maximum likelihood with the classes weighted equally, since the measure is UAR.

    `scores` is models × utterances × classes. The targets are smoothed by one independent utterance, as in Platt
    scaling, so that separable scores do not give certainty.
    """
    from scipy.optimize import minimize

    models, _, classes = scores.shape
    scores, labels = scores.reshape(-1, classes), np.tile(evidence.labels, models)
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = max(float(scores.std()), 1e-12)
    scores = scores / spread
    weights = np.tile(evidence.weights / models, models)[:, None]
    penalty, smoothing = BIAS_PENALTY / evidence.size, 1 / (evidence.size + 2)
    targets = np.eye(classes)[labels] * (1 - smoothing) + smoothing / classes

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        slope, bias = parameters[0], parameters[1:]
        posteriors = Calibration(slope, bias)(scores)
        errors = weights * (posteriors - targets)
        loss = -np.sum(weights * targets * np.log(posteriors + 1e-300)) + penalty * bias @ bias / 2
        return float(loss), np.r_[np.sum(scores * errors), errors.sum(axis=0) + penalty * bias]

    bounds = [(LEAST_SLOPE, None), *[(None, None)] * classes]
    best = minimize(loss_and_gradient, np.r_[1, np.zeros(classes)], jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(best[0]) / spread, best[1:])


def sharpening(posteriors: Floats, evidence: Evidence) -> float:
    """The power that calibrates `posteriors`, and changes no prediction. With few people it stays near 1."""
    from scipy.optimize import minimize_scalar

    logs = np.log(np.maximum(posteriors, 1e-12))

    def loss(log_power: float) -> float:
        likelihood = evidence.merit(softmax(np.exp(log_power) * logs))[1]
        return POWER_PENALTY * log_power**2 / 2 - evidence.size * likelihood

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 2), method="bounded").x))
