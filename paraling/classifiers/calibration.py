"""From class scores to posteriors: softmax(Σₖ wₖ·scoresₖ + b), fitted on out-of-fold scores."""

from dataclasses import dataclass

import numpy as np

from paraling.classifiers.criteria import balanced_weights
from paraling.types import Floats, Ints

BIAS_PENALTY = 5.0  # in utterances: on a small set, free offsets would fit its noise
LEAST_SLOPE = 1e-3  # so that scores no better than chance still decide the class


def softmax(logits: Floats) -> Floats:
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Calibration:
    slopes: Floats
    bias: Floats

    def __call__(self, scores: Floats) -> Floats:
        """`scores` is sources × … × classes."""
        return softmax(np.tensordot(self.slopes, scores, 1) + self.bias)


def calibrate(
    scores: Floats, labels: Ints, utterances: int, slope_penalty: float = 0, least_slope: float = LEAST_SLOPE
) -> Calibration:
    """Maximum likelihood with the classes weighted equally, since the measure is UAR.

    `scores` is sources × rows × classes. The targets are smoothed by one utterance, as in Platt scaling, so
    that separable scores do not give certainty.
    """
    from scipy.optimize import minimize

    sources, _, classes = scores.shape
    scores = scores - scores.mean(axis=2, keepdims=True)
    spread = max(float(scores.std()), 1e-12)
    scores = scores / spread
    weights = balanced_weights(labels)[:, None]
    smoothing = 1 / (utterances + 2)
    targets = np.eye(classes)[labels] * (1 - smoothing) + smoothing / classes
    penalties = np.r_[np.full(sources, slope_penalty), np.full(classes, BIAS_PENALTY)] / utterances

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        posteriors = Calibration(parameters[:sources], parameters[sources:])(scores)
        errors = weights * (posteriors - targets)
        loss = -np.sum(weights * targets * np.log(posteriors + 1e-300)) + penalties @ parameters**2 / 2
        return float(loss), np.r_[np.tensordot(scores, errors, 2), errors.sum(axis=0)] + penalties * parameters

    start = np.r_[np.full(sources, 1 / sources), np.zeros(classes)]
    bounds = [(least_slope, None)] * sources + [(None, None)] * classes
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(best[:sources] / spread, best[sources:])
