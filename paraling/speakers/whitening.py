"""Whitening the within-speaker scatter, which removes what varies within a voice, such as emotion and words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from paraling.frames.moments import mean_and_scale
from paraling.types import Bools, Floats, Ints, State

Views = Mapping[str, Floats]  # a view is any vector for each utterance
CLIP = 5.0
SHRINKAGE = 0.3  # of the mean within-speaker variance, added in every direction
MOST_FITTED = 3000  # utterances; the fit is cubic in them, and more add little


def fit_whitening(vectors: Floats, speakers: Ints) -> State:
    """(W + λI)^-½ for the within-speaker scatter W, up to a factor, as I − BᵀB."""
    chosen = np.argsort(speakers, kind="stable")[:MOST_FITTED]
    mean, scale = mean_and_scale(vectors)
    residuals, speakers = np.clip((vectors[chosen] - mean) * scale, -CLIP, CLIP), speakers[chosen]
    for speaker in np.unique(speakers):
        residuals[speakers == speaker] -= residuals[speakers == speaker].mean(axis=0)
    wide = residuals.shape[1] > len(residuals)
    variances, axes = np.linalg.eigh(residuals @ residuals.T if wide else residuals.T @ residuals)
    real = variances > max(1e-5 * variances[-1], 1e-6)
    variances, axes = variances[real], axes[:, real].T
    if wide:
        axes = axes @ residuals / np.sqrt(variances)[:, None]
    floor = SHRINKAGE * variances.sum() / residuals.shape[1]
    removed = 1 - np.sqrt(floor / (variances + floor))
    return {"mean": mean, "scale": scale, "basis": np.sqrt(removed)[:, None] * axes}


def standardized(vectors: Floats, whitening: State) -> Floats:
    return np.clip((vectors - whitening["mean"]) * whitening["scale"], -CLIP, CLIP)


def whiten(vectors: Floats, whitening: State) -> Floats:
    points = standardized(vectors, whitening)
    points -= points @ whitening["basis"].T @ whitening["basis"]
    return points


@dataclass(frozen=True)
class Rehearsal:
    """Each view's whitening, and the training utterances as whitenings that never saw their speakers give them."""

    speakers: Ints
    groups: list[Bools]
    whitenings: dict[str, State]
    held_out: dict[str, Floats]

    @classmethod
    def of(cls, views: Views, speakers: Ints, groups: list[Bools], taught_by: Views | None = None) -> "Rehearsal":
        """The whitenings learn from `taught_by`, if it is given."""
        held_out, taught_by = {name: np.empty_like(vectors) for name, vectors in views.items()}, taught_by or views
        for name, vectors in views.items():
            for group in groups:
                whitening = fit_whitening(taught_by[name][~group], speakers[~group])
                held_out[name][group] = whiten(vectors[group], whitening)
        whitenings = {name: fit_whitening(taught_by[name], speakers) for name in views}
        return cls(speakers, groups, whitenings, held_out)

    def with_copies(self, views: Views, copies: Views) -> "Rehearsal":
        """With a degraded copy for every second utterance, a view learns that noise and microphones are no voices."""
        is_copy = np.arange(len(self.speakers))[:, None] % 2 == 1
        mixed = {name: np.where(is_copy, vectors, views[name]) for name, vectors in copies.items()}
        other = self.of({name: views[name] for name in mixed}, self.speakers, self.groups, mixed)
        return replace(self, whitenings=self.whitenings | other.whitenings, held_out=self.held_out | other.held_out)
