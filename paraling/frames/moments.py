"""Means and deviations that are safe to divide by."""

import numpy as np

from paraling.types import Floats, Ints

BLOCK_VALUES = 1 << 22


def group_means(rows: Floats, groups: Ints) -> Floats:
    """A row for each of the groups 0, 1, …"""
    from scipy.sparse import csr_array

    shares = (1 / np.bincount(groups)[groups]).astype(rows.dtype)
    return csr_array((shares, (groups, np.arange(len(groups))))) @ rows


def mean_and_scale(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's mean, and 1 ÷ its deviation. A column that is constant up to rounding gets a scale of 0."""
    mean = rows.mean(axis=0, dtype=np.float64)
    blocks = np.array_split(rows, 1 + rows.size // BLOCK_VALUES)
    deviation = np.sqrt(sum(np.square(block - mean).sum(axis=0) for block in blocks) / len(rows))
    varies = deviation > 1e-6 * np.abs(mean) + 1e-30
    return mean.astype(np.float32), np.where(varies, 1 / np.where(varies, deviation, 1), 0).astype(np.float32)
