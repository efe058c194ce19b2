"""How far a label belongs to the person, and so how much a further utterance of theirs can teach."""

from collections.abc import Iterable

import numpy as np

from paraling.targets.base import Values
from paraling.types import Floats, Ints


def belongs_to_people(speakers: Iterable[object], labels: Iterable[object]) -> bool:
    """Whether each speaker has one label."""
    pairs = set(zip(speakers, labels, strict=True))
    return 0 < len(pairs) == len({speaker for speaker, _ in pairs})


def share_between_speakers(speakers: Ints, labels: Values) -> float:
    """The share of the labels' variance that subtracting each speaker's mean removes.

    That is η² for floats, and Cramér's V² for integers, which stand for classes. It is 0 if every speaker has the same
    mix of labels, and 1 if each has one.
    """
    speakers = np.unique(speakers, return_inverse=True)[1]
    if np.ptp(labels) == 0:
        return 0.0
    if np.issubdtype(labels.dtype, np.floating):
        means = np.bincount(speakers, labels) / np.bincount(speakers)
        return min(1, float(means[speakers].var() / labels.var()))
    labels = np.unique(labels, return_inverse=True)[1]
    counts = np.zeros((speakers.max() + 1, labels.max() + 1))
    np.add.at(counts, (speakers, labels), 1)
    return float((np.sum(counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))) - 1) / labels.max())


def person_weights(speakers: Ints, labels: Values, lengths: Floats | Ints | None = None) -> Floats:
    """What each utterance is worth as evidence: 1 ÷ the design effect 1 + (n − 1)ρ of its speaker's n utterances.

    ρ is the labels' correlation within a speaker. So a person with one label counts once however much they say, and
    where labels vary freely every utterance counts. With `lengths`, n is in utterances of the mean length.
    """
    by_chance = (len(np.unique(speakers)) - 1) / max(len(speakers) - 1, 1)
    correlation = 1.0
    if by_chance < 1:
        correlation = max(0, (share_between_speakers(speakers, labels) - by_chance) / (1 - by_chance))
    amounts = np.bincount(speakers, None if lengths is None else lengths / lengths.mean())
    return 1 / (1 + (amounts[speakers] - 1) * correlation)
