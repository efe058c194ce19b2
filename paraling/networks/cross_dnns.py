"""Small DNNs on an encoder's frames, each trained without one group of speakers. Only training needs torch."""

from collections.abc import Iterable

import msgspec
import numpy as np

from paraling.corpus.data_dir import TrainingSet
from paraling.corpus.people import person_weights
from paraling.frames.moments import group_means
from paraling.networks.compute import NetworkOptions
from paraling.networks.dnn_options import DnnOptions
from paraling.settings import options_of
from paraling.types import Count, Floats, Ints, Several, State

NETS = "nets.npz"
MOST_FRAMES = 60_000  # in memory; the updates would hardly draw more
VOICE_SCALE = 2  # training frames are moved further than voices differ, so that the DNNs learn to ignore that


class CrossOptions(NetworkOptions, frozen=True):
    encoder_pt_dnns: Several
    encoder_pt_steps: Count

    def for_training(self) -> DnnOptions:
        """An encoder's frame has its context in it already, and needs few updates."""
        shape = {"dnn_context": 0, "dnn_layers": 2, "dnn_units": 256, "dnn_input_noise": 0}
        updates = {"dnn_steps": self.encoder_pt_steps, "dnn_passes": 3, "dnn_batch_size": 256}
        options = options_of(DnnOptions, **shape, **updates, dnn_learning_rate=0.002)
        return msgspec.structs.replace(options, device=self.device, precision=self.precision)


def frame_posteriors(state: State, frames: Floats, network: int | None = None) -> Floats:
    """Frames × classes from one network, or those of each network below one another.

    They are not averaged, as a training utterance has only one network that never saw it, and a mean is smoother.
    """
    chosen = slice(None) if network is None else slice(network, network + 1)
    hidden = (frames - state["mean"]) * state["scale"]
    for layer in range(sum(name.startswith("weight") for name in state)):
        hidden = np.maximum(hidden, 0) if layer else hidden
        hidden = hidden @ state[f"weight{layer}"][chosen] + state[f"bias{layer}"][chosen]
    odds = np.exp(hidden - hidden.max(axis=2, keepdims=True))
    return np.concatenate(odds / odds.sum(axis=2, keepdims=True))


def _voices(means: Floats, train: TrainingSet) -> Floats:
    """How each speaker differs from others with the same labels, so that no part of a diagnosis counts as a voice."""
    bands = np.unique(train.bands, return_inverse=True)[1]
    return group_means(means - group_means(means, bands)[bands], train.speakers)


def train_cross_dnns(
    utterances: Iterable[Floats],
    frames_in_all: float,
    train: TrainingSet,
    groups: Ints,
    options: CrossOptions,
    seed: int,
) -> State:
    """Network n sees none of group n."""
    from paraling.networks.dnn_training import FrameStore, Learner, excerpts, train_networks

    store = FrameStore(excerpts(utterances, frames_in_all, MOST_FRAMES), training := options.for_training())
    means = np.array([each.float().mean(0).cpu().numpy() for each in store.frames.split(store.lengths.tolist())])
    learners = [
        Learner(
            frames=np.flatnonzero(np.repeat(seen, store.lengths)),
            rng=np.random.default_rng([seed, group]),
            voices=store.tensor(VOICE_SCALE * _voices(means[seen], train.subset(seen))).to(store.frames.dtype),
        )
        for group in range(groups.max() + 1)
        for seen in [groups != group]
    ]
    labels = np.repeat(train.bands, store.lengths)
    worth = np.repeat(person_weights(train.speakers, train.labels, store.lengths), store.lengths)
    return train_networks(store, labels, len(train.target.bands), learners, training, worth)
