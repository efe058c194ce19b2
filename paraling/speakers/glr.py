"""Bottom-up clustering of utterances by the generalised likelihood ratio of full-covariance Gaussians."""

from collections.abc import Iterable

import numpy as np

from paraling.types import Floats, Ints

RIDGE = 1e-6  # keeps the covariance of a very short or silent utterance invertible


def sufficient_statistics(frames: Floats) -> Floats:
    """The frame count, sum and sum of outer products in one matrix, so that merging is addition."""
    augmented = np.hstack([np.ones((len(frames), 1)), frames])
    return augmented.T @ augmented


def _cost(statistics: Floats) -> Floats:
    """½·n·log|Σ| for each matrix in a stack."""
    count = statistics[..., 0, 0]
    moments = statistics / count[..., None, None]
    dimensions = np.arange(1, moments.shape[-1])
    moments[..., dimensions, dimensions] += RIDGE
    # Σ is the Schur complement of the leading 1, so it has the whole matrix's determinant.
    return count * np.linalg.slogdet(moments)[1] / 2


def likelihood_ratio(first: Floats, second: Floats) -> Floats:
    """½(n·log|Σ| − n₁·log|Σ₁| − n₂·log|Σ₂|), from sufficient statistics."""
    return _cost(first + second) - _cost(first) - _cost(second)


def expected_speakers(utterances: int, training_speakers: Ints) -> int:
    """The paper gives no stopping rule. This one takes test speakers to say as much as training speakers do."""
    return max(1, round(utterances / np.bincount(training_speakers).mean()))


def cluster_by_glr(utterances: Iterable[Floats], count: int) -> Ints:
    """Merge the pair with the least ratio until `count` clusters are left."""
    statistics = np.array([sufficient_statistics(frames) for frames in utterances])
    size = len(statistics)
    if count <= 1 or not size:
        return np.zeros(size, dtype=np.int64)
    costs, clusters = _cost(statistics), np.arange(size)
    ratios = np.full((size, size), np.inf)

    def compare(one: int, others: Ints) -> None:
        merged = _cost(statistics[others] + statistics[one])
        ratios[one, others] = ratios[others, one] = merged - costs[others] - costs[one]

    for one in range(size):
        compare(one, np.arange(one + 1, size))
    for _ in range(size - count):
        kept, gone = divmod(int(ratios.argmin()), size)
        statistics[kept] += statistics[gone]
        costs[kept] = _cost(statistics[kept])
        clusters[clusters == gone] = kept
        ratios[gone, :] = ratios[:, gone] = np.inf
        compare(kept, np.setdiff1d(clusters, [kept]))
    return clusters
