import numpy as np
import pytest

from helpers import training_set
from paraling.errors import UserError
from paraling.learners.selection import safe_c
from paraling.learners.svm import SvmOptions
from paraling.learners.system import train_system
from paraling.settings import options_of
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.voices import Voices
from paraling.targets.classes import uar


def speech(rng, labels_of, voice, count=16):
    labels = np.concatenate([labels_of(speaker) for speaker in range(count)])
    speakers = np.repeat(np.arange(count), len(labels) // count)
    vectors = 3 * np.eye(8)[labels] + rng.normal(0, voice, (count, 8))[speakers] + rng.normal(size=(len(labels), 8))
    return vectors.astype("f"), speakers, labels


def balanced(_):
    return np.arange(20) % 5


def two_of_five(speaker):
    return (speaker + np.arange(20) % 2) % 5


def fit(vectors, speakers, labels):
    return validate([(0, vectors.copy())], speakers, labels, inner_folds=4)[0]


def test_speakers_are_standardised_where_voices_differ_but_single_utterances_are_judged_alone(rng):
    system = fit(*speech(rng, balanced, voice=1.5))
    vectors, speakers, labels = speech(rng, balanced, voice=1.5)
    assert (
        uar(labels, system.judge(vectors, Voices(speakers)).answers) > uar(labels, system.judge(vectors).answers) + 0.08
    )
    assert np.array_equal(system.judge(vectors, Voices(np.arange(len(labels)))).answers, system.judge(vectors).answers)


def test_auto_stays_global_where_speakers_differ_in_their_classes(rng):
    for labels_of in two_of_five, lambda speaker: np.full(20, speaker % 2):
        assert fit(*speech(rng, labels_of, voice=0.3)).by_speaker is None


def test_auto_pays_for_bad_clustering(rng):
    vectors, speakers, labels = speech(rng, balanced, voice=1.5)
    good, bad = (validate([(0, vectors.copy())], speakers, labels, found=found)[1] for found in (speakers, labels))
    assert uar(labels, good.answers) > uar(labels, good.alone) + 0.05
    assert uar(labels, bad.answers) == pytest.approx(uar(labels, bad.alone), abs=0.01)


def test_test_speakers_with_few_classes_fall_back_to_global(rng):
    system = fit(*speech(rng, balanced, voice=0.7))
    vectors, speakers, labels = speech(rng, lambda speaker: np.full(20, speaker % 5), voice=0.7, count=40)
    assert (
        uar(labels, system.judge(vectors, Voices(speakers)).answers) > uar(labels, system.judge(vectors).answers) - 0.02
    )


def test_the_informative_size_is_chosen(rng):
    vectors, speakers, labels = speech(rng, balanced, voice=0.3)
    candidates = [(1, rng.permutation(vectors)), (2, vectors), (3, vectors[:, :1])]
    system, _ = train_system(
        candidates,
        training_set(speakers, labels),
        speakers,
        options_of(StandardizeOptions),
        options_of(SvmOptions),
        0,
    )
    assert system.size == 2


def validate(candidates, speakers, labels, standardize="auto", found=None, **svm):
    settings = options_of(StandardizeOptions, standardize=standardize), options_of(SvmOptions, **svm)
    return train_system(candidates, training_set(speakers, labels), speakers if found is None else found, *settings, 0)


@pytest.mark.parametrize("patients", [4, 5, 7, 9])
@pytest.mark.parametrize("exceptions", [0, 0.1])
def test_noise_cross_validates_at_chance_for_every_c(rng, patients, exceptions):
    """With a small C only the intercept is left, and a fold's own would tell which class it held out."""
    speakers, scores = np.repeat(np.arange(19), 8), []
    for _ in range(8):
        labels = ((speakers < patients) ^ (rng.random(152) < exceptions)).astype(int)
        system, validation = validate(
            [(0, rng.normal(size=(152, 500)).astype("f"))],
            speakers,
            labels,
            svm_search="grid",
            svm_c="1e-5 1e-4 1e-3 1",
        )
        scores.append([uar(labels, validation.answers), *(point.score for point in validation.tried[:4])])
        assert system.by_speaker is None or exceptions
    np.testing.assert_allclose(np.mean(scores, axis=0), 0.5, atol=0.05)


def test_a_noisy_contest_among_few_people_leaves_the_safe_settings(rng):
    speakers, moved = np.repeat(np.arange(12), 30), {"cautious": 0, "best": 0}
    for _ in range(10):
        sizes = [
            (size, (rng.normal(size=(12, 40))[speakers] + rng.normal(size=(360, 40))).astype("f")) for size in (1, 2, 3)
        ]
        for rule in moved:
            (point,) = validate(sizes, speakers, speakers % 2, choose=rule, inner_folds=4)[1].chosen
            moved[rule] += point.size != 1 or not 0.5 < point.c / safe_c(sizes[0][1] / 2**0.5, 1 / 30) < 2
    assert moved["cautious"] <= 2 and moved["best"] >= 7


def test_a_talkative_person_with_one_label_does_not_outweigh_the_others(rng):
    """One control sounds like a patient, and says twenty times as much as anyone."""
    speakers = np.repeat(np.arange(21), [*[5] * 20, 100])
    labels = (speakers < 10).astype(int)
    vectors = rng.normal(np.where(speakers == 20, 2, labels)[:, None], 0.3, (200, 2)).astype("f")
    system, _ = validate([(0, vectors)], speakers, labels)
    assert uar(labels[:100], system.judge(vectors[:100]).answers) > 0.9


def test_standardising_by_speaker_is_refused_where_the_label_is_mostly_the_persons(rng):
    vectors, speakers, labels = speech(rng, lambda speaker: (speaker + (np.arange(20) < 2)) % 2, voice=0.3)
    with pytest.raises(UserError, match="64% of its variance lies between speakers"):
        validate([(0, vectors)], speakers, labels, standardize="speaker")


def test_features_learnt_from_the_labels_cross_validate_at_chance_on_noise(rng):
    """Each person's feature is the label of the nearest voice in the other half, as a DNN's posterior would be."""
    speakers, scores = np.repeat(np.arange(20), 2), []
    settings = options_of(StandardizeOptions), options_of(SvmOptions, svm_c=0.01, inner_folds=5)
    for _ in range(60):
        labels = rng.permutation(20) % 2
        vectors = (np.eye(2)[np.roll(labels, 10)][speakers] + rng.normal(0, 0.1, (40, 2))).astype("f")
        train = training_set(speakers, labels[speakers])
        runs = (train_system([(0, vectors)], train, None, *settings, 0, leanings) for leanings in (None, np.eye(2)))
        scores.append([uar(train.labels, validation.answers) for _, validation in runs])
    free, oriented = np.mean(scores, axis=0)
    assert free > oriented + 0.05 and oriented == pytest.approx(0.49, abs=0.04)
