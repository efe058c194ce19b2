"""Frame DNNs in pairs, on complementary halves of the speakers, so that every utterance has some that never saw it."""

from dataclasses import dataclass

import numpy as np

from paraling.corpus.data_dir import TrainingSet
from paraling.corpus.people import person_weights
from paraling.corpus.splits import complementary_halves
from paraling.networks.dnn_options import DnnOptions
from paraling.networks.dnn_training import FrameStore, Learner, some_networks, train_networks
from paraling.types import State


@dataclass(frozen=True)
class Pair:
    state: State
    seen_by: dict[str, int]  # for each training utterance, 1 or 2


def train_pairs(store: FrameStore, train: TrainingSet, options: DnnOptions, seed: int, team: range) -> dict[int, Pair]:
    """The pairs with the numbers `team`, as one batched model. `store` has the frames of `train`."""
    rngs = [np.random.default_rng([seed, pair]) for pair in team]
    halves = [(half, rng) for rng in rngs for half in complementary_halves(train, rng)]
    learners = [Learner(np.flatnonzero(np.repeat(half, store.lengths)), rng) for half, rng in halves]
    labels = np.repeat(train.bands, store.lengths)
    worth = np.repeat(person_weights(train.speakers, train.labels, store.lengths), store.lengths)
    state = train_networks(store, labels, len(train.target.bands), learners, options, worth)
    seen_by = [dict(zip(train.utterances, (1 + second).tolist(), strict=True)) for second, _ in halves[1::2]]
    return {
        pair: Pair(some_networks(state, slice(2 * place, 2 * place + 2)), seen_by[place])
        for place, pair in enumerate(team)
    }
