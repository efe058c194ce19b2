import numpy as np
import pytest

from helpers import training_set
from paraling.corpus.data_dir import number_by_appearance
from paraling.corpus.splits import complementary_halves, held_out_masks, speaker_groups
from paraling.speakers.finder import rehearsal_groups


@pytest.mark.parametrize("seed", range(25))
def test_no_speaker_is_on_both_sides_and_everyone_is_held_out_once(seed):
    rng = np.random.default_rng(seed)
    speakers = number_by_appearance([0, 1, *rng.integers(rng.integers(2, 30), size=90)])
    train = training_set(speakers, rng.integers(4, size=92))
    splits = [held_out_masks(train, count, rng) for count in (2, 10, "speaker")]
    for masks in *splits, complementary_halves(train, rng), rehearsal_groups(speakers, rng):
        assert (np.sum(masks, axis=0) == 1).all()
        assert all(mask.any() and not set(speakers[mask]) & set(speakers[~mask]) for mask in masks)


def test_a_label_that_belongs_to_the_speaker_is_shared_out(rng):
    speakers = np.repeat(np.arange(15), 4)
    labels = (speakers < 5).astype(int)
    groups = speaker_groups(speakers, labels, 5, rng)
    assert all(np.bincount(labels[groups == group]).tolist() == [8, 4] for group in range(5))


def test_a_development_set_is_the_only_inner_fold(rng):
    development = np.array([False, False, True, True])
    (mask,) = held_out_masks(training_set([0, 1, 2, 2], [0, 1, 0, 1], development), 10, rng)
    assert mask.tolist() == development.tolist()
