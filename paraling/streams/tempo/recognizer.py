"""A phone recogniser trained on the user's labels: a frame DNN, decoded with a phone bigram."""

from itertools import pairwise

import numpy as np

from paraling.formats.phones import SILENCE, Phone
from paraling.frames.spectral import FRAME_SECONDS, fbank
from paraling.networks.compute import NetworkOptions
from paraling.networks.dnn import Networks
from paraling.networks.dnn_options import DnnOptions
from paraling.networks.dnn_training import FrameStore, Learner, train_networks
from paraling.types import Bools, Floats, Ints, State

SHORTEST_PHONE = 3  # frames, as a three-state model has
BIGRAM_WEIGHT, BIGRAM_SMOOTHING = 2.0, 0.1
PENALTIES = np.arange(-6.0, 13.0)


def input_frames(samples: Floats) -> Floats:
    """FBANK less the mean of its louder half, which takes out the channel however much silence there is."""
    frames = fbank(samples)
    loudness = frames[:, : frames.shape[1] // 3].mean(axis=1)
    return frames - frames[loudness >= np.median(loudness)].mean(axis=0)


def viterbi(scores: Floats, transitions: Floats) -> list[tuple[int, int, int]]:
    """The best (first frame, end frame, phone) sequence, given frames × phones and from × to log scores."""
    count, phones = scores.shape
    if count < SHORTEST_PHONE:
        return [(0, count, int(scores.sum(axis=0).argmax()))]
    totals = np.vstack([np.zeros(phones), scores.cumsum(axis=0, dtype=np.float64)])
    # entering[t, p] is the best score of frames before t with p starting at t; ending[p], with p reaching t.
    entering, ending = np.full((count + 1, phones), -np.inf), np.full(phones, -np.inf)
    entering[0] = 0
    previous, fresh = np.zeros((count + 1, phones), dtype=np.int64), np.zeros((count + 1, phones), dtype=bool)
    for time in range(SHORTEST_PHONE, count + 1):
        begun = entering[time - SHORTEST_PHONE] + totals[time] - totals[time - SHORTEST_PHONE]
        continued = ending + scores[time - 1]
        fresh[time], ending = begun > continued, np.maximum(begun, continued)
        onward = ending[:, None] + transitions
        previous[time], entering[time] = onward.argmax(axis=0), onward.max(axis=0)
    path, end, phone = [], count, int(ending.argmax())
    while end:
        time = end
        while not fresh[time, phone]:
            time -= 1
        path.append((time - SHORTEST_PHONE, end, phone))
        end, phone = time - SHORTEST_PHONE, int(previous[time - SHORTEST_PHONE, phone])
    return path[::-1]


class Recognizer:
    def __init__(self, state: State, options: NetworkOptions) -> None:
        self.state, self.networks = state, Networks([state], options)

    def scores(self, frames: Floats) -> Floats:
        return np.log(self.networks.posteriors(frames) + 1e-12) - self.state["log_priors"]

    def decode(self, scores: Floats, penalty: float) -> list[Phone]:
        path = viterbi(scores, BIGRAM_WEIGHT * self.state["log_bigram"] - penalty)
        return [
            Phone(FRAME_SECONDS * start, FRAME_SECONDS * end, str(self.state["phones"][phone]))
            for start, end, phone in path
        ]

    def __call__(self, samples: Floats) -> list[Phone]:
        return self.decode(self.scores(input_frames(samples)), float(self.state["penalty"]))


def _frame_labels(phones: list[Phone], frames: int, numbers: dict[str, int]) -> Ints:
    labels = np.full(frames, numbers[SILENCE])
    for start, end, label in phones:  # a frame's centre is about one hop after its start
        labels[max(0, round(start / FRAME_SECONDS) - 1) : max(0, round(end / FRAME_SECONDS) - 1)] = numbers[label]
    return labels


def train_recognizer(
    utterances: list[Floats],
    transcripts: list[list[Phone]],
    held_out: Bools,
    options: DnnOptions,
    rng: np.random.Generator,
) -> State:
    """`utterances` are input frames. A DNN blind to `held_out` sets the penalty that counts their phones best."""
    names = sorted({SILENCE, *(phone.label for phones in transcripts for phone in phones)})
    numbers = {name: number for number, name in enumerate(names)}
    store = FrameStore(utterances, options)
    by_utterance = [
        _frame_labels(phones, len(frames), numbers) for frames, phones in zip(utterances, transcripts, strict=True)
    ]
    labels = np.concatenate(by_utterance)
    bigram = np.full((len(names), len(names)), BIGRAM_SMOOTHING)
    for frames in by_utterance:
        for before, after in pairwise(frames[np.diff(frames, prepend=-1) != 0]):
            bigram[before, after] += 1
    priors = np.ones(len(names)) if options.dnn_balance else np.bincount(labels, minlength=len(names)) + 1
    shared: State = {
        "phones": np.array(names),
        "log_priors": np.log(priors / priors.sum()),
        "log_bigram": np.log(bigram / bigram.sum(axis=1, keepdims=True)),
    }

    def train(keep: Bools) -> State:
        subset = np.flatnonzero(np.repeat(keep, store.lengths))
        return shared | train_networks(store, labels, len(names), [Learner(subset, rng)], options)

    def sounds(phones: list[Phone]) -> int:
        return sum(phone.label != SILENCE for phone in phones)

    trial, errors = Recognizer(train(~held_out), options), np.zeros(len(PENALTIES))
    for index in np.flatnonzero(held_out)[:200]:
        scores = trial.scores(utterances[index])
        errors += [abs(sounds(trial.decode(scores, penalty)) - sounds(transcripts[index])) for penalty in PENALTIES]
    return train(np.ones_like(held_out)) | {"penalty": np.array(PENALTIES[errors.argmin()])}
