import ctypes
import ctypes.util

import numpy as np
import pytest
import torch
from scipy.stats import norm

from paraling.settings import options_of
from paraling.streams.fisher import FisherOptions, FisherVectors
from paraling.streams.mixture import fit_mixture


def encoded(rng, improved):
    frames = (rng.normal(size=(3000, 5)) + 2 * rng.integers(2, size=(3000, 5))).astype("f")
    stream = FisherVectors(options_of(FisherOptions, fisher_improved=str(improved).lower()))
    state = stream.fit([frames], 6, rng)
    return state, (frames[:1500] - state["mean"]) * state["scale"], stream.pooler(state)(frames[:1500])


def test_the_formula_as_a_loop(rng):
    state, frames, vector = encoded(rng, False)
    weights, means, deviations = state["weights"][:, None], state["means"], np.sqrt(state["variances"])
    expected = np.zeros((2, 6, 5))
    for frame in frames:
        gamma = weights * norm.pdf(frame, means, deviations).prod(axis=1, keepdims=True)
        z = (frame - means) / deviations
        expected += (
            gamma / gamma.sum() / len(frames) * np.array([z / np.sqrt(weights), (z**2 - 1) / np.sqrt(2 * weights)])
        )
    np.testing.assert_allclose(vector, expected.ravel(), atol=1e-5)


@pytest.mark.skipif(not ctypes.util.find_library("vl"), reason="VLFeat is not installed")
@pytest.mark.parametrize("improved", [False, True])
def test_vlfeat_gives_the_same_vector(rng, improved):
    state, frames, vector = encoded(rng, improved)
    expected, size, single_precision = np.zeros(60, "f"), ctypes.c_uint64, 1
    means, variances, weights = (np.ascontiguousarray(state[name]).ctypes for name in ("means", "variances", "weights"))
    ctypes.CDLL(ctypes.util.find_library("vl")).vl_fisher_encode(
        expected.ctypes,
        single_precision,
        means,
        size(5),
        size(6),
        variances,
        weights,
        frames.ctypes,
        size(len(frames)),
        3 * improved,
    )
    np.testing.assert_allclose(vector, expected, atol=1e-3 if improved else 1e-5)


def test_em_recovers_a_mixture(rng):
    frames = rng.permutation(np.r_[rng.normal(-2, 0.5, 6000), rng.normal(1, 1, 14000)])
    mixture = fit_mixture(torch.tensor(frames).float()[:, None], 2, 30, rng)
    found = sorted(
        zip(
            mixture.means.ravel().tolist(),
            mixture.variances.ravel().tolist(),
            mixture.weights.tolist(),
            strict=True,
        )
    )
    np.testing.assert_allclose(found, [(-2, 0.25, 0.3), (1, 1, 0.7)], atol=0.05)
