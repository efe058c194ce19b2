"""From class scores to posteriors: softmax(a·scores + b), fitted on out-of-fold scores."""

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
    slope: float
    bias: Floats

    def __call__(self, scores: Floats) -> Floats:
        return softmax(self.slope * scores + self.bias)


def calibrate(scores: Floats, labels: Ints, utterances: int) -> Calibration:
    """Maximum likelihood with the classes weighted equally, since the measure is UAR.

    An utterance has a row of `scores` from each model of an ensemble. The targets are smoothed by one utterance, as
    in Platt scaling, so that separable scores do not give certainty.
    """
    from scipy.optimize import minimize

    classes = scores.shape[1]
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = max(float(scores.std()), 1e-12)
    scores = scores / spread
    weights, penalty, smoothing = balanced_weights(labels)[:, None], BIAS_PENALTY / utterances, 1 / (utterances + 2)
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
