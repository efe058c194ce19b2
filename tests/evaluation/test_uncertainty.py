from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.stats import beta, binomtest

from paraling.evaluation import uncertainty

SHARES = {"balanced": [0.5, 0.5], "unbalanced": [0.8, 0.2], "four classes": [0.4, 0.3, 0.2, 0.1]}
OWN_CLASS = {"one label a person": 1, "mostly one": 0.85, "every class": 0}
DESIGNS = [
    (*kind, people) for index, kind in enumerate(product(OWN_CLASS, SHARES)) for people in (10, (30, 100)[index % 2])
]


def answers(speakers, truth, right):
    return uncertainty.Tally.of(np.unique(speakers, return_inverse=True)[1], truth, np.where(right, truth, -1))


def study(rng, design, shares, people):
    """Speakers and labels; people have 2 to 20 utterances."""
    shares = SHARES[shares]
    speakers = np.repeat(np.arange(people), rng.integers(2, 21, people))
    own = np.searchsorted(np.cumsum(shares), (speakers + 0.5) / people)
    truth = np.where(rng.random(len(own)) < OWN_CLASS[design], own, rng.choice(len(shares), len(own), p=shares))
    truth[: len(shares)] = np.where(np.isin(range(len(shares)), truth), truth[: len(shares)], range(len(shares)))
    return speakers, truth


@cache
def skill_table(recalls, likeness):
    """1000 kinds of people × classes. They are alike at a `likeness` of 20, and wholly right or wrong at 0."""
    luck, recalls = (np.arange(1000)[:, None] + 0.5) / 1000, np.array(recalls)
    return beta.ppf(luck, likeness * recalls, likeness * (1 - recalls)) if likeness else luck < recalls


def skills(rng, speakers, truth, recalls, likeness):
    """Each utterance's chance of being right."""
    return skill_table(tuple(recalls), likeness)[rng.integers(1000, size=speakers.max() + 1)[speakers], truth]


@pytest.mark.parametrize(("design", "shares", "people"), DESIGNS)
def test_the_interval_covers_the_truth(rng, design, shares, people):
    for likeness, best in (0, 0.95), (0, 0.7), (1, 0.85), (20, 0.7):
        recalls, covered = np.linspace(best, best - 0.1, len(SHARES[shares])), []
        for _ in range(600):
            speakers, truth = study(rng, design, shares, people)
            right = rng.random(len(truth)) < skills(rng, speakers, truth, recalls, likeness)
            low, high = uncertainty.interval(answers(speakers, truth, right))
            covered.append(low <= recalls.mean() <= high)
        assert np.mean(covered) >= 0.93


@pytest.mark.parametrize(("design", "shares", "people"), DESIGNS)
def test_the_paired_test_seldom_rejects_a_true_null(rng, monkeypatch, design, shares, people):
    """The systems are alike, or else have the same UAR from other recalls."""
    monkeypatch.setattr(uncertainty, "RESAMPLES", 199)
    recalls = np.linspace(0.95, 0.8, len(SHARES[shares]))
    for others, likeness in (recalls, 0), (recalls[::-1], 1):
        outcomes = []
        for _ in range(500):
            speakers, truth = study(rng, design, shares, people)
            systems = (
                answers(speakers, truth, rng.random(len(truth)) < skills(rng, speakers, truth, each, likeness))
                for each in (recalls, others)
            )
            difference, margin, p = uncertainty.paired_test(*systems)
            outcomes.append([p < 0.05, abs(difference) > margin])
        assert np.mean(outcomes, axis=0).max() <= 0.07


@pytest.mark.parametrize("design", OWN_CLASS)
def test_the_interval_is_not_much_wider_than_the_spread_of_scores_and_a_real_gain_is_found(rng, design):
    scores, widths, found = [], [], []
    for _ in range(200):
        speakers, truth = study(rng, design, "balanced", 60)
        chances = skills(rng, speakers, truth, [0.7, 0.7], 4)
        plain, better = (answers(speakers, truth, rng.random(len(truth)) < chances + gain) for gain in (0, 0.1))
        scores.append(plain.recalls.mean())
        widths.append(np.ptp(uncertainty.interval(plain)))
        found += [uncertainty.paired_test(better, plain)[2] < 0.05] if len(found) < 30 else []
    assert np.mean(widths) < 1.35 * 2 * 1.96 * np.std(scores)
    assert np.mean(found) > 0.7


def test_the_paired_test_by_hand():
    # One system is right and the other wrong for all five speakers: 2 of the 32 sign patterns are as extreme.
    truth, speakers = np.tile([0, 1], 5), list("aabbccddee")
    right, wrong = answers(speakers, truth, True), answers(speakers, truth, False)
    five_of_five = 1 - binomtest(5, 5).proportion_ci().low
    assert uncertainty.paired_test(right, wrong) == pytest.approx((1, 2**0.5 * five_of_five, 2 / 32), abs=0.006)
    assert uncertainty.paired_test(right, right)[::2] == (0, 1)


@pytest.mark.parametrize(("controls", "patients", "clips"), [(17, 7, 8), (17, 7, 500), (495, 5, 1)])
def test_a_perfect_score_is_as_uncertain_as_its_people_are_few(controls, patients, clips):
    speakers = np.repeat(np.arange(controls + patients), clips)
    truth = (speakers >= controls).astype(int)
    below = [1 - binomtest(people, people).proportion_ci().low for people in (controls, patients)]
    perfect = uncertainty.interval(answers(speakers, truth, True))
    assert perfect == pytest.approx((1 - np.hypot(*below) / 2, 1), abs=1e-6)
    assert uncertainty.interval(answers(speakers, truth, np.arange(len(truth)) < len(truth) - 1))[0] < perfect[0] + 1e-6
