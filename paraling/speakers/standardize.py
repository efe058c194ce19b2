"""Standardising utterance vectors, over all training utterances or within each speaker."""

from dataclasses import dataclass

import numpy as np

from paraling.features.moments import mean_and_scale
from paraling.speakers.options import StandardizeOptions
from paraling.types import Floats, Ints

# With shrinkage, the global statistics count as this many of a speaker's utterances.
MEAN_PRIOR, VARIANCE_PRIOR = 3, 10
VARIANCE_FLOOR = 1e-4  # of the global variance: some features are all but constant within a speaker
OUTLIER_MARGIN = 3  # values are bounded at this multiple of the clip before they enter a speaker's statistics


@dataclass(frozen=True)
class Standardizer:
    mean: Floats
    scale: Floats
    within_variance: Floats  # of a typical training speaker, after global standardisation
    clip: float
    shrink: bool

    @classmethod
    def fit(cls, vectors: Floats, speakers: Ints, options: StandardizeOptions) -> "Standardizer":
        mean, scale = mean_and_scale(vectors)
        within = np.zeros_like(mean)
        for speaker in np.unique(speakers):
            own = (vectors[speakers == speaker] - mean) * scale
            within += len(own) * own.var(axis=0) / len(vectors)
        return cls(mean, scale, within, options.standardize_clip or np.inf, options.speaker_shrinkage)

    def _scaled(self, vectors: Floats, clip: float, in_place: bool = False) -> Floats:
        scaled = np.subtract(vectors, self.mean, out=vectors if in_place else None)
        scaled *= self.scale
        return np.clip(scaled, -clip, clip, out=scaled)

    def globally(self, vectors: Floats) -> Floats:
        return self._scaled(vectors, self.clip)

    def by_speaker(self, vectors: Floats, speakers: Ints, in_place: bool = False) -> Floats:
        scaled = self._scaled(vectors, OUTLIER_MARGIN * self.clip, in_place)
        mean_prior, variance_prior = (MEAN_PRIOR, VARIANCE_PRIOR) if self.shrink else (0, 0)
        for speaker in np.unique(speakers):
            own = scaled[speakers == speaker]
            own -= own.sum(axis=0) / (len(own) + mean_prior)
            variance = (np.square(own).sum(axis=0) + variance_prior * self.within_variance) / (
                len(own) + variance_prior
            )
            scaled[speakers == speaker] = own / np.sqrt(np.maximum(variance, VARIANCE_FLOOR))
        return np.clip(scaled, -self.clip, self.clip, out=scaled)
