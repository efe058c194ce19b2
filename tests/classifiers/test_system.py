import numpy as np

from helpers import options, training_set
from paraling.classifiers.criteria import uar
from paraling.classifiers.svm import SvmOptions
from paraling.classifiers.system import train_system
from paraling.speakers.options import StandardizeOptions


def speech(rng, labels_of, voice, count=16):
    labels = np.concatenate([labels_of(speaker) for speaker in range(count)])
    speakers = np.repeat(np.arange(count), len(labels) // count)
    vectors = 3 * np.eye(8)[labels] + rng.normal(0, voice, (count, 8))[speakers] + rng.normal(size=(len(labels), 8))
    return vectors.astype("f"), speakers, labels


def balanced(_):
    return np.arange(20) % 5


def two_of_five(speaker):
    return (speaker + np.arange(20) % 2) % 5


def fit(vectors, speakers, labels, found=None):
    found = speakers if found is None else found
    return train_system(
        [(0, vectors.copy())],
        training_set(speakers, labels),
        found,
        options(StandardizeOptions),
        options(SvmOptions, inner_folds=4),
        0,
    )[0]


def test_speakers_are_standardised_where_voices_differ_but_single_utterances_are_judged_alone(rng):
    system = fit(*speech(rng, balanced, voice=1.5))
    vectors, speakers, labels = speech(rng, balanced, voice=1.5)
    assert uar(labels, system.posteriors(vectors, speakers)) > uar(labels, system.posteriors(vectors)) + 0.08
    assert np.array_equal(system.posteriors(vectors, np.arange(len(labels))), system.posteriors(vectors))


def test_auto_stays_global_where_speakers_differ_in_their_classes(rng):
    for labels_of in two_of_five, lambda speaker: np.full(20, speaker % 2):
        assert fit(*speech(rng, labels_of, voice=0.3)).by_speaker is None


def test_auto_pays_for_bad_clustering(rng):
    vectors, speakers, labels = speech(rng, balanced, voice=0.7)
    assert fit(vectors, speakers, labels).by_speaker is not None
    assert fit(vectors, speakers, labels, found=labels).by_speaker is None


def test_test_speakers_with_few_classes_fall_back_to_global(rng):
    system = fit(*speech(rng, balanced, voice=0.7))
    vectors, speakers, labels = speech(rng, lambda speaker: np.full(20, speaker % 5), voice=0.7, count=40)
    assert uar(labels, system.posteriors(vectors, speakers)) > uar(labels, system.posteriors(vectors)) - 0.02


def test_the_informative_size_is_chosen(rng):
    vectors, speakers, labels = speech(rng, balanced, voice=0.3)
    candidates = [(1, rng.permutation(vectors)), (2, vectors), (3, vectors[:, :1])]
    system, _ = train_system(
        candidates,
        training_set(speakers, labels),
        speakers,
        options(StandardizeOptions),
        options(SvmOptions),
        0,
    )
    assert system.size == 2
