"""Posterior thresholding (Gosztolya, 2019), and the simpler ways to pool frame posteriors."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta

from paraling.features.base import POSTERIORS, FittedStream
from paraling.types import Floats, Options, State


class ThresholdOptions(Options, frozen=True):
    pt_step: Annotated[float, Meta(ge=0.001, le=1)]


def _threshold_count(step: float) -> int:
    return int(1 / step + 1e-9)


def threshold_posteriors(posteriors: Floats, step: float) -> Floats:
    """For each class in turn and j = 1 … ⌊1/step⌋, the share of frames whose posterior is at least j·step."""
    count = _threshold_count(step)
    # In the posteriors' own precision, so that a stored 0.06 is at least 3 × 0.02.
    thresholds = (step * np.arange(1, count + 1)).round(12).astype(posteriors.dtype)
    frames, classes = posteriors.shape
    passed = np.searchsorted(thresholds, posteriors, side="right") + (count + 1) * np.arange(classes)
    histogram = np.bincount(passed.ravel(), minlength=classes * (count + 1)).reshape(classes, count + 1)
    return ((frames - histogram.cumsum(axis=1)[:, :-1]) / frames).ravel()


class Thresholding(FittedStream):
    options_type = ThresholdOptions
    options: ThresholdOptions

    @property
    def frames(self) -> str:
        return POSTERIORS

    def leanings(self, classes: int) -> Floats:
        return np.repeat(np.eye(classes), _threshold_count(self.options.pt_step), axis=0)

    def pooler(self, state: State) -> Callable[[Floats], Floats]:
        return partial(threshold_posteriors, step=self.options.pt_step)


def mean_rule(posteriors: Floats) -> Floats:
    return posteriors.mean(axis=0)


def product_rule(posteriors: Floats) -> Floats:
    """The normalised geometric mean, which ranks the classes as the product does but cannot underflow."""
    product = np.exp(np.log(np.maximum(posteriors, np.finfo(np.float32).tiny)).mean(axis=0))
    return product / product.sum()


def vote_rule(posteriors: Floats) -> Floats:
    return np.bincount(posteriors.argmax(axis=1), minlength=posteriors.shape[1]) / len(posteriors)


COMPARATORS: dict[str, Callable[[Floats], Floats]] = {
    "dnn-mean": mean_rule,
    "dnn-product": product_rule,
    "dnn-vote": vote_rule,
}
