"""How far a cluster's own statistics are used.

Subtracting a cluster's mean removes signal if it holds few of the classes. Its posteriors under global
standardisation show that, by being more one-sided than those of held-out training speakers.
"""

from dataclasses import dataclass

import numpy as np

from paraling.features.moments import group_means
from paraling.types import Floats, Ints

USUAL_QUANTILE = 0.99
DOUBT_RANGE = 0.15  # beyond the usual, over which trust in a cluster's statistics falls to zero


def one_sidedness(posteriors: Floats, speakers: Ints, typical: Floats) -> tuple[Floats, Floats]:
    """For each utterance, two measures from 0 to 1 of how its speaker's mean posteriors lean from the typical ones.

    The skew is their total variation. The monotony is their squared distance, as a share of that and the variance of
    the speaker's own posteriors, and so is high for a speaker of one class even where the classifier is unsure.
    """
    _, speakers, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    means = group_means(posteriors, speakers)
    lean = np.square(means - typical).sum(axis=1)
    variance = np.bincount(speakers, np.square(posteriors - means[speakers]).sum(axis=1)) / np.maximum(counts - 1, 1)
    return np.abs(means - typical).sum(axis=1)[speakers] / 2, (lean / (lean + variance + 1e-30))[speakers]


@dataclass(frozen=True)
class Trust:
    typical: Floats
    usual_skew: float
    usual_monotony: float = 1
    enough: int = 1  # utterances; a cluster of half as many is not trusted at all

    @classmethod
    def fit(cls, alone: Floats, speakers: Ints, doubts: bool) -> "Trust":
        typical = alone.mean(axis=0)
        if not doubts:
            return cls(typical, 1)
        skew, monotony = np.quantile(one_sidedness(alone, speakers, typical), USUAL_QUANTILE, axis=1).tolist()
        # Fewer utterances than classes cannot cover them, unless training speakers say as little.
        return cls(typical, skew, monotony, min(len(typical), int(np.median(np.bincount(speakers)[speakers]))))

    def __call__(self, alone: Floats, speakers: Ints) -> Floats:
        """From 0 to 1 for each utterance."""
        skew, monotony = one_sidedness(alone, speakers, self.typical)
        excess = np.maximum(skew - self.usual_skew, monotony - self.usual_monotony)
        counts = np.bincount(speakers)[speakers]
        return np.clip(np.minimum(1 - excess / DOUBT_RANGE, 2 * counts / self.enough - 1), 0, 1) * (counts > 1)
