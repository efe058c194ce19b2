"""How far a label belongs to the person, and so how much a further utterance of theirs can teach."""

import numpy as np

from paraling.types import Floats, Ints


def share_between_speakers(speakers: Ints, labels: Ints) -> float:
    """The share of the labels' variance that subtracting each speaker's mean removes (Cramér's V²).

    It is 0 if every speaker has the same mix of classes, and 1 if each has one class.
    """
    speakers, labels = (np.unique(each, return_inverse=True)[1] for each in (speakers, labels))
    if labels.max() == 0:
        return 0.0
    counts = np.zeros((speakers.max() + 1, labels.max() + 1))
    np.add.at(counts, (speakers, labels), 1)
    return float((np.sum(counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))) - 1) / labels.max())


def person_weights(speakers: Ints, labels: Ints, lengths: Floats | Ints | None = None) -> Floats:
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
