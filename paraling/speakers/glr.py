"""Bottom-up clustering of utterances by the generalised likelihood ratio of full-covariance Gaussians."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from paraling.types import Floats, Ints

RIDGE = 1e-6  # keeps the covariance of a very short or silent utterance invertible
MOST_MERGED = 2000  # utterances; merging compares every pair


def sufficient_statistics(frames: Floats) -> Floats:
    """The frame count, sum and sum of outer products in one matrix, so that merging is addition."""
    augmented = np.hstack([np.ones((len(frames), 1)), frames])
    return augmented.T @ augmented


def cost(statistics: Floats) -> Floats:
    """½·n·log|Σ| for each matrix in a stack. The ratio of two clusters is what merging them adds to this."""
    count = statistics[..., 0, 0]
    moments = statistics / count[..., None, None]
    dimensions = np.arange(1, moments.shape[-1])
    moments[..., dimensions, dimensions] += RIDGE
    # Σ is the Schur complement of the leading 1, so it has the whole matrix's determinant.
    return count * np.linalg.slogdet(moments)[1] / 2


def cluster_by_glr(utterances: Iterable[Floats], count: int, most_merged: int | None = None) -> Ints:
    """`count` clusters of the first utterances, which come in no meaningful order. Each other joins the best.

    An utterance is given as its `sufficient_statistics`.
    """
    pending = iter(utterances)
    statistics = np.array(list(islice(pending, max(most_merged or MOST_MERGED, count))))
    if count <= 1 or not len(statistics):
        return np.zeros(len(statistics) + sum(1 for _ in pending), dtype=np.int64)
    clusters = _merge(statistics, count)
    found = np.unique(clusters)
    totals = statistics[found]
    costs = cost(totals)
    return np.array([*clusters, *(found[np.argmin(cost(totals + each) - costs)] for each in pending)])


def _merge(statistics: Floats, count: int) -> Ints:
    """Merge the pair with the least ratio until `count` are left. A cluster's row of `statistics` becomes its sum."""
    size = len(statistics)
    costs, clusters = cost(statistics), np.arange(size)
    ratios = np.full((size, size), np.inf)

    def compare(one: int, others: Ints) -> None:
        merged = cost(statistics[others] + statistics[one])
        ratios[one, others] = ratios[others, one] = merged - costs[others] - costs[one]

    for one in range(size):
        compare(one, np.arange(one + 1, size))
    for _ in range(size - count):
        kept, gone = divmod(int(ratios.argmin()), size)
        statistics[kept] += statistics[gone]
        costs[kept] = cost(statistics[kept])
        clusters[clusters == gone] = kept
        ratios[gone, :] = ratios[:, gone] = np.inf
        compare(kept, np.setdiff1d(clusters, [kept]))
    return clusters


@dataclass(frozen=True)
class GlrFinder:
    """The paper gives no stopping rule. This one takes new speakers to say as much as the training speakers do."""

    usual_size: float

    def find(self, statistics: Iterable[Floats], utterances: int, count: int | None = None) -> Ints:
        return cluster_by_glr(statistics, count or max(1, round(utterances / self.usual_size)))
