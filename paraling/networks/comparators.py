"""The simple ways to pool frame posteriors, with which thresholding is compared."""

from collections.abc import Callable

import numpy as np

from paraling.types import Floats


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
