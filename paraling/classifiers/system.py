"""A stream's classifiers: one for utterances judged alone and, where it helps, one for speakers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from paraling.classifiers.criteria import merit
from paraling.classifiers.selection import Classifier, Search, Trial
from paraling.classifiers.svm import SvmOptions
from paraling.corpus.data_dir import TrainingSet
from paraling.corpus.splits import held_out_masks
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.standardize import Standardizer
from paraling.types import Bools, Floats, Ints

USUAL_SKEW_QUANTILE = 0.99
DOUBT_RANGE = 0.15  # of skew beyond the usual, over which trust in a cluster's statistics falls to zero


def skews(posteriors: Floats, speakers: Ints, typical: Floats) -> Floats:
    """For each utterance, the total variation between its speaker's mean posteriors and the typical ones."""
    _, speakers, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), posteriors.shape[1]))
    np.add.at(sums, speakers, posteriors)
    return np.abs(sums / counts[:, None] - typical).sum(axis=1)[speakers] / 2


@dataclass(frozen=True)
class Trust:
    """How far a cluster's own statistics are used.

    Subtracting a cluster's mean removes signal if it holds few of the classes. Its posteriors under global
    standardisation show that, by being more one-sided than those of held-out training speakers.
    """

    typical: Floats
    usual_skew: float

    def blend(self, alone: Floats, by_speaker: Floats, speakers: Ints) -> Floats:
        trust = np.clip(1 - (skews(alone, speakers, self.typical) - self.usual_skew) / DOUBT_RANGE, 0, 1)
        trust[np.bincount(speakers)[speakers] == 1] = 0
        return alone + trust[:, None] * (by_speaker - alone)


@dataclass(frozen=True)
class System:
    size: int  # of the stream's features; 0 if it has only one
    standardizer: Standardizer
    alone: Classifier
    by_speaker: Classifier | None
    trust: Trust

    def posteriors(self, vectors: Floats, speakers: Ints | None = None) -> Floats:
        """Without `speakers`, each utterance is judged alone."""
        alone = self.alone.posteriors(self.standardizer.globally(vectors))
        if speakers is None or self.by_speaker is None:
            return alone
        by_speaker = self.by_speaker.posteriors(self.standardizer.by_speaker(vectors, speakers))
        return self.trust.blend(alone, by_speaker, speakers)


class Point(Struct):
    """A setting that was cross-validated, and its UAR."""

    standardize: str
    size: int
    c: float
    uar: float


@dataclass(frozen=True)
class Validation:
    scored: Bools  # the training utterances that were held out, and so have posteriors here
    alone: Floats
    posteriors: Floats
    chosen: list[Point]  # for utterances alone, then for speakers if that was chosen
    tried: list[Point]


def train_system(
    candidates: Iterable[tuple[int, Floats]],
    train: TrainingSet,
    found_speakers: Ints,
    standardize: StandardizeOptions,
    svm: SvmOptions,
    seed: int,
) -> tuple[System, Validation]:
    """Choose the size among `candidates`, C and the standardisation, all on the training speakers.

    `found_speakers` are the training speakers as blind clustering finds them. `auto` standardises held-out
    utterances by those, so that it pays for clustering errors as the test set will. To save memory, the
    candidates' vectors may be overwritten.
    """
    held_out = held_out_masks(train, svm.inner_folds, np.random.default_rng(seed))
    tested_speakers = found_speakers if standardize.standardize == "auto" else train.speakers
    tried: list[Point] = []

    def search(kind: str, size: int, vectors: Floats, scaler: Standardizer) -> tuple[Trial, Classifier]:
        if kind == "global":
            scaled, as_tested = scaler.globally(vectors), None
        else:
            same = np.array_equal(tested_speakers, train.speakers)
            as_tested = None if same else scaler.by_speaker(vectors, tested_speakers)
            scaled = scaler.by_speaker(vectors, train.speakers, in_place=kind != deciding)  # their last use
        done = Search(scaled, train.labels, len(train.classes), held_out, svm, seed, as_tested)
        tried.extend(Point(kind, size, c, trial.merit[0]) for c, trial in sorted(done.trials.items()))
        return done.best, done.classifier()

    def sized(size: int, vectors: Floats) -> tuple[tuple[Trial, Classifier], int, Floats, Standardizer]:
        scaler = Standardizer.fit(vectors, train.speakers, standardize)
        return search(deciding, size, vectors, scaler), size, vectors, scaler

    deciding = "speaker" if standardize.standardize == "speaker" else "global"
    winner, size, vectors, scaler = max((sized(*each) for each in candidates), key=lambda each: each[0][0].merit)
    alone, classifier = winner if deciding == "global" else search("global", size, vectors, scaler)
    scored, posteriors = np.any(held_out, axis=0), alone.posteriors
    typical = posteriors.mean(axis=0)
    usual = np.quantile(skews(posteriors, train.speakers[scored], typical), USUAL_SKEW_QUANTILE)
    trust = Trust(typical, float(usual) if standardize.speaker_shrinkage else 1.0)
    chosen, by_speaker = [Point("global", size, alone.c, alone.merit[0])], None
    if standardize.standardize != "global":
        trial, candidate = winner if deciding == "speaker" else search("speaker", size, vectors, scaler)
        blended = trust.blend(posteriors, trial.posteriors, tested_speakers[scored])
        blended_merit = merit(train.labels[scored], blended)
        # Both criteria must agree, as UAR alone is noisy and a wrong choice can cost much.
        if deciding == "speaker" or all(np.greater(blended_merit, alone.merit)):
            posteriors, by_speaker = blended, candidate
            chosen.append(Point("speaker", size, trial.c, blended_merit[0]))
    system = System(size, scaler, classifier, by_speaker, trust)
    return system, Validation(scored, alone.posteriors, posteriors, chosen, tried)
