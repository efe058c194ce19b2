import numpy as np
import pytest
from sklearn.linear_model import Ridge

from helpers import training_set
from paraling.learners.criteria import NumberEvidence
from paraling.learners.fusion import FusionOptions, NumberFusion
from paraling.learners.ridge import RidgeSearch
from paraling.learners.scale import fit_scale
from paraling.learners.svm import SvmOptions
from paraling.learners.system import train_system
from paraling.settings import options_of
from paraling.speakers.options import StandardizeOptions
from paraling.targets.measures import pearson


def fit(vectors, speakers, labels, leanings=None):
    options = options_of(StandardizeOptions), options_of(SvmOptions, inner_folds=5)
    return train_system([(0, vectors.astype("f"))], training_set(speakers, labels), speakers, *options, 0, leanings)


@pytest.mark.parametrize(("width", "most_for_gram"), [(8, 4000), (300, 4000), (300, 10)])
def test_every_fold_is_scikit_learns_ridge_with_each_person_counting_once(rng, monkeypatch, width, most_for_gram):
    monkeypatch.setattr("paraling.learners.selection.MOST_FOR_GRAM", most_for_gram)
    speakers = np.repeat(np.arange(20), rng.integers(1, 9, 20))
    labels = rng.normal(50, 10, 20)[speakers]
    vectors = (rng.normal(size=(len(labels), width)) + np.outer(labels - 50, rng.normal(0, 0.03, width))).astype("f")
    masks, weights = [speakers % 4 == fold for fold in range(4)], len(labels) / 20 / np.bincount(speakers)[speakers]
    search = RidgeSearch(vectors, training_set(speakers, labels), masks, options_of(SvmOptions, svm_c=0.003), 0)
    own, labels = search.best.folds[..., 0], labels / np.cov(labels, aweights=weights, ddof=0) ** 0.5
    fitted = [*(own if search.gram is None else vectors.T @ own).T, search.predictor().weights[:, 0]]
    for found, rows in zip(fitted, search.rows, strict=True):
        wanted = Ridge(1 / 0.006).fit(vectors[rows].astype("d"), labels[rows], weights[rows]).coef_
        assert np.linalg.norm(found - wanted) < (0.1 if search.gram is None else 1e-4) * np.linalg.norm(wanted)


def test_targets_share_the_decomposition(rng):
    vectors, speakers = rng.normal(size=(40, 90)).astype("f"), np.arange(40) // 4
    first, second = (
        RidgeSearch(vectors.copy(), training_set(speakers, labels), [speakers < 3], options_of(SvmOptions), 0)
        for labels in (rng.normal(size=40), rng.normal(size=10)[speakers])
    )
    assert first.gram is second.gram and first.spectrum is second.spectrum


def test_noise_cross_validates_at_chance(rng):
    speakers, scores = np.repeat(np.arange(16), 4), []
    for _ in range(40):
        labels = rng.normal(size=16)[speakers]
        vectors = rng.normal(size=(16, 200))[speakers] + rng.normal(size=(64, 200))
        scores.append(pearson(labels, fit(vectors, speakers, labels)[1].answers[:, 0]))
    assert np.mean(scores) == pytest.approx(0, abs=0.1)


def test_speakers_are_standardised_only_where_that_clearly_pays(rng):
    speakers, direction = np.repeat(np.arange(20), 20), rng.normal(size=4)
    for voices, between, pays in (2, 0, True), (0, 0, False), (0.3, 0.8, False):
        labels = rng.normal(size=400) + between * rng.normal(size=20)[speakers]
        vectors = np.outer(labels, direction) + voices * rng.normal(size=(20, 4))[speakers] + rng.normal(size=(400, 4))
        assert (fit(vectors, speakers, labels)[0].by_speaker is not None) == pays


@pytest.mark.parametrize(("people", "clips", "between"), [(6, 3, 1), (20, 3, 1), (15, 40, 0.3)])
def test_intervals_hold_the_values_of_new_speakers(rng, people, clips, between):
    def speech(count):
        speakers = np.repeat(np.arange(count), clips)
        labels = between**0.5 * rng.normal(size=count)[speakers] + (1 - between) ** 0.5 * rng.normal(size=len(speakers))
        voices = rng.normal(size=(count, 10))[speakers] + rng.normal(size=(len(speakers), 10))
        return 0.6 * labels[:, None] + voices, speakers, labels

    covered = []
    for _ in range(40):
        vectors, _, labels = speech(40)
        _, low, high = fit(*speech(people))[0].judge(vectors.astype("f")).answers.T
        covered.append(np.mean((low <= labels) & (labels <= high)))
    assert 0.88 <= np.mean(covered) <= 0.97


def test_intervals_follow_the_errors_along_the_scale_and_stop_at_its_end(rng):
    raw = rng.uniform(0, 10, 4000)
    labels = np.minimum(raw + rng.normal(size=4000) * (0.3 + 0.1 * raw), 10)
    estimates, low, high = fit_scale(raw / 3, NumberEvidence(labels, np.arange(4000)), 0.9, labels)(
        np.array([1, 2, 9])
    ).T
    np.testing.assert_allclose(estimates, [3, 6, 10], atol=0.15)
    np.testing.assert_allclose((high - low)[:2] / 2, 1.645 * np.array([0.6, 0.9]), rtol=0.15)
    assert high[2] == 10


def test_the_ends_of_a_scale_may_rest_on_different_cues_and_a_straight_one_stays_straight(rng):
    vectors, speakers = rng.normal(size=(1200, 2)), np.arange(1200) // 10
    bent = np.where(vectors[:, 0] < 0, 2 * vectors[:, 0], 1 + np.tanh(vectors[:, 1]))
    line = Ridge().fit(vectors, bent).predict(vectors)
    assert pearson(bent, fit(vectors, speakers, bent)[1].answers[:, 0]) > pearson(bent, line) + 0.02
    assert pearson(vectors[:, 0], fit(vectors, speakers, vectors[:, 0])[1].answers[:, 0]) > 0.999


def test_fusion_weighs_numbers_by_their_precision(rng):
    labels = rng.normal(size=3000)
    estimates = labels + rng.normal(size=(3, 3000)) * np.array([[0.5], [1], [30]])
    fusion = NumberFusion.fit(estimates[..., None], NumberEvidence(labels, np.arange(3000)), options_of(FusionOptions))
    np.testing.assert_allclose(fusion.weights, [0.8, 0.2, 0], atol=0.04)
