"""Who speaks in new audio, and in what conditions: all that standardisation is told about it."""

from dataclasses import dataclass

import numpy as np

from paraling.speakers.conditions import ConditionFinder, Conditions
from paraling.speakers.finder import SpeakerFinder
from paraling.speakers.foreign import cluster_foreign
from paraling.speakers.whitening import Views
from paraling.types import Ints


@dataclass(frozen=True)
class Voices:
    speakers: Ints
    conditions: Conditions | None = None


def named_voices(views: Views, speakers: Ints, finder: ConditionFinder | None) -> Voices:
    return Voices(speakers, finder.find(views, speakers) if finder else None)


def find_voices(
    views: Views, speaker_finder: SpeakerFinder, finder: ConditionFinder | None, count: int | None = None
) -> Voices:
    """Speakers in foreign conditions are found a second time, among themselves."""
    speakers = speaker_finder.find(views, count)
    if finder is None:
        return Voices(speakers)
    conditions = finder.find(views, speakers)
    whitenings = {name: view.whitening for name, view in finder.views.items()}
    for group in np.unique(conditions.groups[conditions.foreign > 0.5]):
        own = conditions.groups == group
        own_views, own_count = {name: views[name][own] for name in whitenings}, count and len(set(speakers[own]))
        speakers[own] = speakers.max() + 1 + cluster_foreign(own_views, whitenings, finder.usual_size, own_count)
    return Voices(speakers, conditions)
