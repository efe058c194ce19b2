"""Who speaks in new audio, and in what conditions: all that standardisation is told about it."""

from dataclasses import dataclass

import numpy as np

from paraling.features.moments import mean_and_scale
from paraling.speakers.conditions import ConditionFinder, Conditions
from paraling.speakers.finder import Dendrogram, SpeakerFinder, unit_length
from paraling.speakers.whitening import Views, whiten
from paraling.types import Floats, Ints, State

MANNER_AXES = 5  # the main ways in which one voice varies
FEWEST_REGROUPED = 4 * MANNER_AXES  # utterances


@dataclass(frozen=True)
class Voices:
    speakers: Ints
    conditions: Conditions | None = None
    guessed: bool = False  # whether clustering found the speakers


def _embed_foreign(vectors: Floats, whitening: State) -> Floats:
    """In other conditions emotion moves other features too, which whitening has not learnt to suppress.

    They move in step with the ones that it has, and so can be regressed out within the foreign audio itself.
    """
    mean, scale = mean_and_scale(vectors)
    manner = (vectors - mean) * scale @ whitening["basis"][-MANNER_AXES:].T
    points = whiten(vectors, whitening | {"mean": mean, "scale": scale})
    return unit_length(points - manner @ (np.linalg.pinv(manner) @ points))


def named_voices(views: Views, speakers: Ints, finder: ConditionFinder | None) -> Voices:
    return Voices(speakers, finder.find(views, speakers) if finder else None)


def find_voices(
    views: Views, speaker_finder: SpeakerFinder, finder: ConditionFinder | None, count: int | None = None
) -> Voices:
    """Speakers in foreign conditions are found a second time, among themselves."""
    speakers = speaker_finder.find(views, count)
    if finder is None:
        return Voices(speakers, guessed=True)
    conditions = finder.find(views, speakers)
    for group in np.unique(conditions.groups[conditions.foreign > 0.5]):
        own = conditions.groups == group
        if own.sum() >= FEWEST_REGROUPED:
            tree = Dendrogram([_embed_foreign(views[name][own], view.whitening) for name, view in finder.views.items()])
            own_count = len(set(speakers[own])) if count else None
            speakers[own] = speakers.max() + 1 + tree.cut(speaker_finder.threshold, own_count)
    return Voices(speakers, conditions, guessed=True)
