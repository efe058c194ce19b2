"""The audio that features are extracted from: the corpus as it is, or one degraded copy of each utterance."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paraling.corpus.data_dir import DataDir
from paraling.engine.code import fingerprint, modules_of
from paraling.engine.digests import Digests, digest_of
from paraling.experiment.layout import Experiment
from paraling.frames.base import Clip
from paraling.frames.copies import AugmentOptions, DegradedClip
from paraling.settings import Settings
from paraling.types import Options


def kinds_of_copies(experiment: Experiment, data: DataDir, utterances: list[str]) -> NDArray[np.str_]:
    """Copies × utterances."""
    options, checksums = experiment.settings[AugmentOptions], data.column("utt2checksum", utterances)
    kinds = [[options.plan(checksum, copy)[0] for checksum in checksums] for copy in experiment.copies]
    return np.array(kinds, dtype=str).reshape(len(kinds), len(utterances))


class Variant:
    """The originals."""

    number = 0
    # What its features depend on, beside the audio and the extractor.
    options: Sequence[Options] = ()
    files: Sequence[str] = ()
    code: Sequence[object] = ()

    def of(self, clip: Clip) -> Clip:
        return clip

    def identity(self, clip: Clip) -> object:
        return None


class DegradedVariant(Variant):
    def __init__(self, number: int, data: DataDir, settings: Settings, digests: Digests) -> None:
        options = settings[AugmentOptions]
        self.degrader = degrader = options.degrader()
        self.number, self.options, self.code = number, [options], [DegradedClip]
        self.files = [*degrader.noises, *degrader.rooms]
        self.plans = {key: options.plan(checksum, number) for key, checksum in data.table("utt2checksum").items()}
        self.own_audio = {
            kind: digest_of([digests(os.path.abspath(file)) for file in files])
            for kind, files in (("noise", degrader.noises), ("room", degrader.rooms))
        }

    def of(self, clip: Clip) -> Clip:
        kind, seed = self.plans[clip.key]
        return DegradedClip(**vars(clip), kind=kind, seed=seed, degrader=self.degrader)

    def identity(self, clip: Clip) -> object:
        kind, seed = self.plans[clip.key]
        return kind, seed, self.own_audio.get(kind), fingerprint(modules_of(self.code))
