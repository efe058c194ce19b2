"""Posterior thresholding on the frames of the `encoder` stream."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from paraling.formats.state import load_state
from paraling.networks.cross_dnns import NETS, CrossOptions, frame_posteriors
from paraling.streams.base import WHOLE, Member, Places, PooledStream, Pooling, Read, Source
from paraling.streams.thresholding import shares_at_or_above
from paraling.types import Floats, State

FRAMES = Source("encoder", "frames")
# Even in the logarithm: these DNNs are sure of themselves, so how far a class is ruled out tells more than who wins.
THRESHOLDS = np.geomspace(0.001, 0.9, 32)


class EncoderThresholding(PooledStream):
    options_type = CrossOptions
    options: CrossOptions
    relies_on = ("encoder",)
    learns_from = FRAMES
    is_tallied = True

    def poolings(self, places: Places) -> list[Pooling]:
        return [Pooling(self, places.cross_dnn(self.name) / "post.scp", 0, places.own / self.name / "feats.scp")]

    def members(self, places: Places) -> list[Member]:
        return [Member(WHOLE, {0: self.poolings(places)[0].vectors})]

    def leanings(self, bands: int) -> Floats:
        return np.repeat(np.eye(bands), len(THRESHOLDS), axis=0)

    def pooler(self, state: State) -> Callable[[Floats], Floats]:
        return partial(shares_at_or_above, thresholds=THRESHOLDS)

    def transform(self, read: Read) -> dict[str, list[Floats]]:
        return {WHOLE: [self.pool(frame_posteriors(self.networks, frames)) for frames in read(FRAMES)]}

    def save(self, places: Places, size: int, model: Path) -> None:
        shutil.copyfile(places.cross_dnn(self.name) / NETS, model / self.name / NETS)

    def load(self, model: Path) -> None:
        self.networks, self.pool = load_state(model / self.name / NETS), self.pooler({})
