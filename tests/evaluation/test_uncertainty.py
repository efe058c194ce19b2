import numpy as np
import pytest

from paraling.evaluation import uncertainty
from paraling.evaluation.scores import Predictions


def simulate(rng, skills):
    """Each speaker has 24 utterances of three unequal classes, and their own chance of being classified right."""
    speakers = np.repeat(np.arange(len(skills)), 24)
    truth = rng.choice(3, len(speakers), p=[0.5, 0.3, 0.2])
    guesses = np.where(rng.random(len(truth)) < skills[speakers], truth, (truth + 1) % 3)
    return Predictions(list("abc"), [""] * len(truth), speakers.astype(str).tolist(), truth, np.eye(3)[guesses])


@pytest.mark.parametrize("speakers", [10, 24])
def test_the_interval_covers_the_truth_95_percent_of_the_time(rng, monkeypatch, speakers):
    monkeypatch.setattr(uncertainty, "RESAMPLES", 300)
    spans = np.array([uncertainty.interval(simulate(rng, rng.beta(7, 3, speakers))) for _ in range(1000)])
    assert np.mean((spans[:, 0] < 0.7) & (spans[:, 1] > 0.7)) == pytest.approx(0.95, abs=0.02)


def test_the_paired_test_by_hand():
    # One system is right and the other wrong for all five speakers: 2 of the 32 sign patterns are as extreme.
    truth, speakers = np.tile([0, 1], 5), list("aabbccddee")
    right, wrong = (
        Predictions(["x", "y"], speakers, speakers, truth, np.eye(2)[guess]) for guess in (truth, 1 - truth)
    )
    assert uncertainty.paired_test(right, wrong) == pytest.approx((1, 0, 2 / 32), abs=0.006)
    assert uncertainty.paired_test(right, right) == (0, 0, 1)


def test_a_perfect_score_is_not_certain(rng):
    assert uncertainty.interval(simulate(rng, np.ones(10))) == pytest.approx((1 - 3 / 240, 1))
