import numpy as np
import pytest

from paraling.networks.comparators import COMPARATORS
from paraling.streams.thresholding import threshold_posteriors


def test_a_worked_example():
    posteriors = np.array([[0.5, 0.5], [0.2, 0.8], [1.0, 0.0], [0.75, 0.25]])
    assert threshold_posteriors(posteriors, 0.25).tolist() == [0.75, 0.75, 0.5, 0.25, 0.75, 0.5, 0.25, 0]


@pytest.mark.parametrize(("step", "count"), [(0.02, 50), (0.1, 10), (0.3, 3)])
def test_the_formula_as_a_loop_with_values_on_the_thresholds(rng, step, count):
    percents = rng.integers(101, size=(200, 3))
    expected = [np.mean(percents[:, c] >= j * round(100 * step)) for c in range(3) for j in range(1, count + 1)]
    assert threshold_posteriors((percents / 100).astype(np.float32), step).tolist() == expected


def test_the_comparators_can_all_disagree():
    posteriors = np.array([[0.01, 0.54, 0.45]] * 3 + [[0.9, 0.001, 0.099]] * 2)
    assert {name: rule(posteriors).argmax() for name, rule in COMPARATORS.items()} == {
        "dnn-mean": 0,
        "dnn-product": 2,
        "dnn-vote": 1,
    }
    assert np.isfinite(COMPARATORS["dnn-product"](np.tile(posteriors, (9000, 1)))).all()
