import numpy as np
import pytest
from scipy.stats.contingency import association, crosstab

from paraling.corpus.people import person_weights, share_between_speakers


def test_the_share_between_speakers_is_the_square_of_cramers_v(rng):
    speakers, labels = rng.integers(9, size=200), rng.integers(3, size=200)
    assert share_between_speakers(speakers, labels) == pytest.approx(association(crosstab(speakers, labels).count) ** 2)


def test_a_person_with_one_label_counts_once_and_freely_varying_utterances_all_count():
    speakers = np.repeat([0, 1, 2], [2, 4, 40])
    np.testing.assert_allclose(np.bincount(speakers, person_weights(speakers, speakers % 2)), 1)
    np.testing.assert_allclose(person_weights(speakers, np.arange(46) % 2), 1)
    lengths = np.where(speakers == 0, 900, 10)
    assert np.ptp(np.bincount(speakers, lengths * person_weights(speakers, speakers % 2, lengths))) < 1e-9
