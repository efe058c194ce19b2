import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import cohen_kappa_score, mean_absolute_error, root_mean_squared_error

from helpers import answered
from paraling.settings import options_of
from paraling.targets.numbers import Numbers, Ranks
from paraling.targets.options import DecisionOptions

OPTIONS = options_of(DecisionOptions)


def numbers(speakers, truth, guesses, target=None):
    return answered(target or Numbers([]), speakers, truth, np.column_stack([guesses, guesses - 1, guesses + 1]))


def test_measures_agree_with_scipy_and_scikit_learn(rng):
    scale = np.array([1, 2, 3, 5, 8, 10])
    truth = rng.choice([0.0, 1, 2, 4, 5], 200)
    guesses = rng.choice([0.0, 1, 4, 5], 200)
    guesses[:120] = truth[:120]
    for target in Numbers([]), Ranks(list(map(str, scale))):
        found = numbers(np.arange(200) // 10, truth, guesses, target).measures(OPTIONS)
        x, y = (scale[each.astype(int)] if target.names else each for each in (truth, guesses))
        wanted = {
            "pearson": pearsonr(x, y)[0],
            "spearman": spearmanr(x, y)[0],
            "ccc": 2 * pearsonr(x, y)[0] * x.std() * y.std() / (x.var() + y.var() + (x.mean() - y.mean()) ** 2),
            "mae": mean_absolute_error(x, y),
            "rmse": root_mean_squared_error(x, y),
            "coverage": np.mean(np.abs(truth - guesses) <= 1),
        }
        if target.names:
            wanted["kappa"] = cohen_kappa_score(x, y, weights="quadratic")
        else:
            assert found["rmse"].baseline == pytest.approx(x.std(), abs=1e-4)
        assert {name: each.value for name, each in found.items()} == pytest.approx(wanted)


def study(rng, people, most_clips, between, skewed):
    """Speakers, the truth, and two systems that are equally good."""
    speakers = np.repeat(np.arange(people), rng.integers(1, most_clips + 1, people))

    def varying():
        own, each = rng.normal(size=people)[speakers], rng.normal(size=len(speakers))
        return between**0.5 * own + (1 - between) ** 0.5 * each

    truth = varying()
    systems = [0.6 * truth + 0.5 * varying() for _ in range(2)]
    return speakers, *(np.exp(each / 3) if skewed else each for each in (truth, *systems))


@pytest.mark.parametrize("design", [(10, 1, 1, False), (10, 12, 0.7, False), (25, 8, 0.3, True), (25, 1, 1, True)])
def test_intervals_cover_the_truth_and_the_paired_test_seldom_rejects_a_true_null(rng, design):
    speakers, truth, guesses, _ = study(rng, 40_000 // design[1], *design[1:])
    wanted = np.array([each.value for each in numbers(speakers % 3, truth, guesses).measures(OPTIONS).values()])
    covered, rejected = [], []
    for _ in range(200):
        speakers, truth, *systems = study(rng, *design)
        first, second = (numbers(speakers, truth, each) for each in systems)
        _, low, high, _ = np.array(list(first.measures(OPTIONS).values())).T
        covered.append((low <= wanted) & (wanted <= high))
        rejected.append(first.lead_over(second).p < 0.05)
    assert np.mean(covered, axis=0).min() >= 0.92 and np.mean(rejected) <= 0.07
