import numpy as np
from scipy.stats import zscore

from paraling.settings import options_of
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.standardize import Standardizer


def test_plain_standardisation_is_the_z_score_and_survives_constant_columns(rng):
    speakers = np.repeat([0, 1], 20)
    vectors = np.c_[rng.normal(5, 3, (40, 2)), np.full(40, 0.1), speakers].astype("f")
    scaler = Standardizer.fit(
        vectors, speakers, options_of(StandardizeOptions, standardize_clip=0, speaker_shrinkage="false")
    )
    np.testing.assert_allclose(scaler.globally(vectors)[:, :2], zscore(vectors[:, :2]), atol=1e-5)
    assert not scaler.globally(vectors + 1)[:, 2].any()
    np.testing.assert_allclose(
        scaler.by_speaker(vectors, speakers)[20:],
        np.c_[zscore(vectors[20:, :2]), np.zeros((20, 2))],
        atol=1e-4,
    )


def test_a_small_cluster_keeps_most_of_its_offset(rng):
    scaler = Standardizer.fit(
        rng.normal(size=(4000, 1)).astype("f"), np.arange(4000) % 4, options_of(StandardizeOptions)
    )
    small, large = (scaler.by_speaker(np.ones((count, 1), "f"), np.zeros(count, int))[0, 0] for count in (2, 200))
    assert small > 0.55 and large < 0.1
