import numpy as np
import pytest
from sklearn.metrics import recall_score

from helpers import options
from paraling.classifiers.calibration import softmax
from paraling.classifiers.fusion import FusionOptions, fit_fusion, weight_grid


@pytest.fixture
def streams(rng):
    labels = rng.choice(3, 600, p=[0.6, 0.3, 0.1])
    evidence = [strength * np.eye(3)[labels] + rng.normal(size=(600, 3)) for strength in (1.5, 1, 0)]
    return softmax(np.array(evidence)), labels


def test_seven_streams_have_230230_weightings():
    grid = weight_grid(7, 0.05)
    assert len(np.unique(grid, axis=0)) == 230_230 and grid.min() == 0 and np.allclose(grid.sum(axis=1), 1)


def test_the_grid_finds_the_best_uar(streams):
    posteriors, labels = streams

    def score(weights):
        return recall_score(labels, np.tensordot(weights, posteriors, 1).argmax(axis=1), average="macro")

    best = max(score(np.array([a, b, 10 - a - b]) / 10) for a in range(11) for b in range(11 - a))
    assert score(
        fit_fusion(posteriors, labels, options(FusionOptions, fusion="grid", fusion_step=0.1)).weights
    ) == pytest.approx(best)


def test_smoothed_weights_follow_the_evidence_and_stay_even_without_it(streams):
    posteriors, labels = streams
    strong, weak, useless = fit_fusion(posteriors, labels, options(FusionOptions)).weights
    assert strong > weak > useless and strong + weak + useless == pytest.approx(1)
    alike = np.stack([posteriors[0]] * 3)
    np.testing.assert_allclose(fit_fusion(alike, labels, options(FusionOptions)).weights, 1 / 3)


def test_the_plain_mean(streams):
    np.testing.assert_allclose(
        fit_fusion(*streams, options(FusionOptions, fusion="mean"))(streams[0]), streams[0].mean(axis=0)
    )
