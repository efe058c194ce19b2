import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from helpers import answered
from paraling.evaluation.predictions import Estimate
from paraling.evaluation.screening import area_under_roc, predictive_values
from paraling.settings import options_of
from paraling.targets.classes import Classes
from paraling.targets.options import DecisionOptions


def test_a_worked_example_with_an_absent_class_and_an_unlabelled_utterance():
    truth, guesses = np.array([0, 0, 0, 0, 1, 1, -1]), [0, 0, 0, 1, 1, 2, 0]
    predictions = answered(Classes(["a", "b", "c"]), ["s"] * 7, truth, np.eye(3)[guesses])
    assert predictions.confusion.tolist() == [[3, 1, 0], [0, 1, 1], [0, 0, 0]]
    assert predictions.score == pytest.approx((3 / 4 + 1 / 2) / 2)
    assert predictions.recall_scores[1] == pytest.approx(4 / 6)
    np.testing.assert_equal(predictions.recalls, [0.75, 0.5, np.nan])


def test_a_screening_test_of_people_by_hand():
    truth = np.repeat([0, 1], [10, 20])
    sick = np.r_[[0.9] * 6, 0.6, 0.6, 0.4, 0.1, 0.9, 0.6, [0.4] * 8, [0.1] * 10]
    people = answered(Classes(["ALS", "HC"]), range(30), truth, np.column_stack([sick, 1 - sick]))
    found = people.measures(options_of(DecisionOptions, prevalence=0.1))
    assert found["auc"].value == pytest.approx(roc_auc_score(truth == 0, sick))
    assert found["sensitivity"][:3] == pytest.approx((0.8, *binomtest(8, 10).proportion_ci()))
    assert found["specificity"][:3] == pytest.approx((0.9, *binomtest(18, 20).proportion_ci()))
    assert (found["ppv"].value, found["npv"].value) == pytest.approx((8 / (8 + 9), 81 / (81 + 2)))


@pytest.mark.parametrize(("people", "clips", "gap"), [(10, 1, 1), (60, 1, 3), (12, 10, 2), (30, 6, 1)])
def test_the_interval_of_auc_covers_the_truth(rng, people, clips, gap):
    speakers, covered = np.repeat(np.arange(people), clips), []
    for _ in range(300):
        scores = gap * (speakers % 3 == 0) + rng.normal(0, 0.8, people)[speakers] + rng.normal(0, 0.6, len(speakers))
        _, low, high, _ = area_under_roc(speakers % 3 == 0, scores, speakers)
        covered.append(low <= ndtr(gap / 2**0.5) <= high)
    assert np.mean(covered) >= 0.93


def test_the_intervals_of_predictive_values_cover_the_truth_with_no_false_alarm_too(rng):
    rates = [Estimate(hits / 20, *binomtest(hits, 20).proportion_ci()) for hits in range(21)]
    wanted = 0.08 / (0.08 + 0.045), 0.855 / (0.855 + 0.02)
    found = np.array([predictive_values(*(rates[n] for n in rng.binomial(20, [0.8, 0.95])), 0.1) for _ in range(500)])
    assert np.mean((found[..., 1] <= wanted) & (wanted <= found[..., 2]), axis=0).min() >= 0.95
    assert predictive_values(rates[16], rates[20], 0.1)[0].low < 0.4
