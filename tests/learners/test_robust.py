import numpy as np
import pytest

from helpers import training_set
from paraling.formats.state import flatten, rebuild
from paraling.learners.robust import Copies
from paraling.learners.svm import SvmOptions
from paraling.learners.system import System, train_system
from paraling.settings import options_of
from paraling.speakers.options import StandardizeOptions

SPEAKERS = np.repeat(np.arange(16), 20)
KINDS = np.array(["noise", "level"])[np.arange(320) // 2 % 2]


def speech(rng, is_number=False):
    """The label shows strongly in column 0, and weakly in column 1."""
    labels = np.arange(320) % 2
    values = labels + rng.normal(0, 0.1, 320) if is_number else labels
    return (np.outer(values, [5, 2.5, 0, 0, 0]) + rng.normal(size=(320, 5))).astype("f"), values


def noisy(vectors, rng):
    """It swamps the strong cue, and leaves a trace in column 2."""
    return (vectors + rng.normal(size=(320, 1)) * [8, 0, 0, 0, 0] + [4, 0, 6, 0, 0]).astype("f")


def fit(vectors, labels, copies=None, kinds=KINDS, **arguments):
    copies_at = None if copies is None else lambda _: Copies(copies, np.arange(320), kinds)
    options = options_of(StandardizeOptions, standardize="global"), options_of(SvmOptions, inner_folds=4)
    train = training_set(SPEAKERS, labels)
    return *train_system(
        [(0, vectors.copy())], train, None, *options, 0, copies_at=copies_at, **arguments
    ), train.target


@pytest.mark.parametrize("is_number", [False, True])
def test_copies_mend_degraded_audio_and_cost_clean_audio_nothing(rng, is_number):
    vectors, labels = speech(rng, is_number)
    plain, _, target = fit(vectors, labels)
    system, validation, _ = fit(vectors, labels, noisy(vectors, rng))
    system = rebuild(System, flatten(system))
    clean, truth = speech(rng, is_number)
    degraded = noisy(clean, rng)
    before, after = (
        [target.score(truth, each.judge(x).answers) for x in (clean, degraded)] for each in (plain, system)
    )
    assert validation.degradations == ["level", "noise"]
    assert after[0] > before[0] - 0.01 and after[1] > before[1] + 0.05


@pytest.mark.parametrize("is_number", [False, True])
def test_a_kind_that_changes_the_label_is_dropped_and_another_is_kept(rng, is_number):
    vectors, labels = speech(rng, is_number)
    copies = np.where((KINDS == "level")[:, None], rng.permutation(vectors), noisy(vectors, rng))
    assert fit(vectors, labels, copies)[1].degradations == ["noise"]


def test_with_every_kind_dropped_the_answers_are_those_without_copies(rng):
    vectors, labels = speech(rng)
    system, validation, _ = fit(vectors, labels, rng.permutation(vectors))
    assert validation.degradations == []
    assert np.array_equal(system.judge(vectors).answers, fit(vectors, labels)[0].judge(vectors).answers)


def test_a_copy_is_held_out_with_its_original_so_noise_stays_at_chance(rng):
    scores = []
    for _ in range(3):
        vectors, labels = rng.normal(size=(320, 600)).astype("f"), rng.permutation(320) % 2
        _, validation, target = fit(vectors, labels, vectors + np.float32(0.01))
        scores.append(target.score(labels, validation.alone))
    assert abs(np.mean(scores) - 0.5) < 0.05


@pytest.mark.parametrize("classes", [2, 3])
def test_a_tally_predicts_the_class_whose_standardised_features_sum_highest(rng, classes):
    labels = np.arange(320) % classes
    leanings = np.repeat(np.eye(classes), 4, axis=0)
    vectors = (leanings.T[labels] + rng.normal(size=(320, 4 * classes))).astype("f")
    system, validation, _ = fit(vectors, labels, leanings=leanings, is_tallied=True)
    sums = ((vectors - vectors.mean(0)) / vectors.std(0)).reshape(320, classes, 4).sum(2)
    assert np.mean(system.judge(vectors).answers.argmax(1) == sums.argmax(1)) > 0.97
    np.testing.assert_allclose(system.judge(vectors).answers, validation.alone, atol=1e-5)
