import numpy as np
import pytest

from paraling.frames.pauses import LONGEST_TURN, cut_at_pauses

RATE = 16000


def buzz(seconds):
    return (0.1 * (np.arange(round(seconds * RATE)) * 140 / RATE % 1 - 0.5)).astype("f")


def spans(blocks):
    return np.array([(start, start + len(samples)) for start, samples in cut_at_pauses(blocks)]) / RATE


@pytest.mark.parametrize("noise", [0, 0.005])
def test_each_sound_is_found_once_across_sections_whatever_the_blocks(rng, noise):
    starts = 1 + 2.7 * np.arange(50)
    samples = rng.normal(0, noise, 137 * RATE).astype("f")
    for start in starts:
        samples[round(start * RATE) :][: 2 * RATE] += buzz(2)
    found = spans([samples])
    np.testing.assert_allclose(found, np.c_[starts - 0.2, starts + 2.2], atol=0.12)
    np.testing.assert_array_equal(spans(np.array_split(samples, 333)), found)


def test_sound_that_never_pauses_is_cut_and_none_is_lost():
    found = spans([buzz(130)])
    assert np.diff(found).max() <= LONGEST_TURN and (found[0, 0], found[-1, 1]) == (0, 130)
    np.testing.assert_array_equal(found[1:, 0], found[:-1, 1])


def test_a_fragment_joins_its_nearer_neighbour():
    sounds = [np.zeros(RATE), buzz(1), np.zeros(9000), buzz(0.3), np.zeros(7000), buzz(1), np.zeros(RATE)]
    np.testing.assert_allclose(spans([np.concatenate(sounds, dtype="f")]), [(0.8, 2.2), (2.36, 4.5)], atol=0.1)
