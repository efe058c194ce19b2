import numpy as np
import pytest

from paraling.speakers.conversation import Conversation
from paraling.speakers.finder import SpeakerFinder, adjusted_rand_index
from paraling.speakers.whitening import fit_whitening


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_dozen_turns_are_sorted_by_voice_and_not_by_mood(rng, count):
    """The two moods lie further apart than the voices."""
    voices, mood = 0.7 * rng.normal(size=(23, 200)), 2 * rng.normal(size=200)

    def turns(speakers):
        return (
            voices[speakers]
            + np.outer(rng.choice([-1, 1], len(speakers)), mood)
            + rng.normal(size=(len(speakers), 200))
        )

    training, talking = np.arange(800) % 20, 20 + np.arange(12) % count
    finder = SpeakerFinder({"voice": fit_whitening(turns(training), training)}, threshold=0.1)
    for told in None, count:
        found = Conversation.of({"voice": turns(talking)}, finder, told)
        assert adjusted_rand_index(found.speakers, talking) == 1
        np.testing.assert_array_equal(found.nearest({"voice": turns(talking)}), found.speakers)


def test_turns_in_noise_are_not_sorted_by_how_far_it_drowns_them(rng):
    voices, noise = 0.5 * rng.normal(size=(22, 200)), 2 * rng.normal(size=200)
    training, talking = np.arange(800) % 20, 20 + np.arange(24) % 2
    finder = SpeakerFinder({"voice": fit_whitening(voices[training] + rng.normal(size=(800, 200)), training)}, 0.1)
    turns = {"voice": voices[talking] + np.outer(np.linspace(0, 1.5, 24), noise) + rng.normal(size=(24, 200))}
    assert adjusted_rand_index(finder.find(turns, 2), talking) < 0.5
    assert adjusted_rand_index(Conversation.of(turns, finder).speakers, talking) == 1
