"""Another site shifts all its speakers alike, which must not be taken for their having one class, nor the reverse."""

import numpy as np
import pytest

from helpers import training_set
from paraling.learners.svm import SvmOptions
from paraling.learners.system import train_system
from paraling.settings import options_of
from paraling.speakers.conditions import ConditionFinder
from paraling.speakers.finder import adjusted_rand_index, fit_finder, rehearsal_groups
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.voices import find_voices, named_voices
from paraling.speakers.whitening import Rehearsal
from paraling.targets.classes import uar

WIDTH = 200
MANNERS, SITES, SIDE_EFFECTS = np.random.default_rng(1).normal(size=(3, 4, WIDTH))


def speech(rng, people, labels_of=lambda _: np.arange(16) % 4, site=None):
    """A site has its own offset, much of it toward one class, and there the classes move other features too."""
    speakers = np.repeat(np.arange(people), 16)
    labels = np.concatenate([labels_of(speaker) for speaker in range(people)])
    vectors = (
        0.3 * MANNERS[labels] + rng.normal(0, 0.8, (people, WIDTH))[speakers] + rng.normal(size=(len(labels), WIDTH))
    )
    if site is not None:
        vectors += 2.5 * SITES[site] + MANNERS[site] + SIDE_EFFECTS[labels]
    return vectors.astype("f"), speakers, labels


@pytest.fixture(scope="module")
def fitted():
    vectors, speakers, labels = speech(rng := np.random.default_rng(0), 24)
    rehearsal = Rehearsal.of({"view": vectors}, speakers, rehearsal_groups(speakers, rng))
    settings = options_of(StandardizeOptions), options_of(SvmOptions)
    system, _ = train_system([(0, vectors.copy())], training_set(speakers, labels), speakers, *settings, 0)
    return system, fit_finder(rehearsal, told_count=False)[0], ConditionFinder.fit(rehearsal)


def test_each_foreign_site_is_one_group_and_the_home_site_is_none(fitted, rng):
    vectors = np.vstack([speech(rng, 5, site=site)[0] for site in (None, 0, 1)])
    found = fitted[2].find({"view": vectors}, np.arange(240) // 16)
    assert adjusted_rand_index(np.arange(240) // 80, found.groups) == 1
    assert found.foreign.tolist() == [0] * 80 + [1] * 160


@pytest.mark.parametrize("people", [1, 12])
def test_speakers_of_another_site_are_standardised_as_if_plainly(fitted, rng, people):
    system, _, finder = fitted
    vectors, speakers, labels = speech(rng, people, site=0)
    plain = system.by_speaker.answers(
        np.vstack([(own - own.mean(0)) / own.std(0) for own in np.split(vectors, people)])
    )
    judged = system.judge(vectors, named_voices({"view": vectors}, speakers, finder))
    assert uar(labels, judged.answers) > max(
        uar(labels, plain) - 0.02, uar(labels, system.judge(vectors).answers) + 0.2
    )
    assert judged.by_speaker.mean() > 0.9 and judged.by_conditions.all()


def test_speakers_of_another_site_are_found_though_its_classes_move_other_features(fitted, rng):
    _, speaker_finder, finder = fitted
    vectors, speakers, _ = speech(rng, 12, site=0)
    assert adjusted_rand_index(speakers, speaker_finder.find({"view": vectors})) < 0.6
    assert adjusted_rand_index(speakers, find_voices({"view": vectors}, speaker_finder, finder).speakers) > 0.8


@pytest.mark.parametrize(
    ("labels_of", "site"),
    [
        (lambda speaker: np.full(16, speaker % 4), None),
        (lambda _: np.full(16, 2), None),
        (lambda speaker: (speaker + np.arange(16) % 2) % 4, None),
        (lambda speaker: np.full(16, speaker % 4), 0),
    ],
)
def test_speakers_who_have_few_classes_lose_nothing(fitted, rng, labels_of, site):
    system, _, finder = fitted
    vectors, speakers, labels = speech(rng, 60, labels_of, site)
    judged = system.judge(vectors, named_voices({"view": vectors}, speakers, finder))
    assert uar(labels, judged.answers) > uar(labels, system.judge(vectors).answers) - 0.015
    assert judged.by_conditions.any() == (site is not None)
