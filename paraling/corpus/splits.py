"""Splits of a training set that keep each speaker on one side."""

from typing import Literal

import numpy as np

from paraling.corpus.data_dir import TrainingSet
from paraling.errors import UserError
from paraling.types import Bools, Ints, Several

GroupCount = Several | Literal["speaker"]


def speaker_groups(speakers: Ints, labels: Ints, count: GroupCount, rng: np.random.Generator) -> Ints:
    """Each utterance's group: `count` groups of whole speakers, which share out each class evenly.

    Speakers come in random order, and each joins the group that so far has least of its classes.
    """
    speaker_count = int(speakers.max()) + 1
    if count == "speaker" or count >= speaker_count:
        return speakers
    shares = np.zeros((speaker_count, labels.max() + 1))
    np.add.at(shares, (speakers, labels), 1)
    shares /= np.maximum(shares.sum(axis=0), 1)
    filled = np.zeros((count, shares.shape[1]))
    group_of = np.empty(speaker_count, dtype=np.int64)
    for speaker in rng.permutation(speaker_count):
        group = np.lexsort((filled.sum(axis=1), (filled @ shares[speaker]).round(12)))[0]
        group_of[speaker] = group
        filled[group] += shares[speaker]
    return group_of[speakers]


def complementary_halves(train: TrainingSet, rng: np.random.Generator) -> tuple[Bools, Bools]:
    """Two random halves of the speakers, as masks over the utterances."""
    first = speaker_groups(train.speakers, train.bands, 2, rng) == 0
    return first, ~first


def held_out_masks(train: TrainingSet, count: GroupCount, rng: np.random.Generator) -> list[Bools]:
    """What each inner fold holds out: the development set if there is one, or else each group of speakers."""
    if train.has_development:
        return [train.development]
    if train.speakers.max() == 0:
        raise UserError("Cross-validation needs two training speakers or more (four with --dnn-protocol halves).")
    groups = speaker_groups(train.speakers, train.bands, count, rng)
    return [groups == group for group in np.unique(groups)]
