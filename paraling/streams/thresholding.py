"""Posterior thresholding (Gosztolya, 2019): the share of frames whose DNN posterior passes each threshold."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from paraling.corpus.data_dir import TrainingSet
from paraling.formats.archive import Archive
from paraling.formats.state import load_state
from paraling.networks.dnn_options import EnsembleOptions
from paraling.streams.base import WHOLE, Member, Places, PooledStream, Pooling, Read, Source
from paraling.types import Floats, State


class ThresholdOptions(EnsembleOptions, frozen=True):
    pt_step: Annotated[float, Meta(ge=0.001, le=1)]


def _threshold_count(step: float) -> int:
    return int(1 / step + 1e-9)


def threshold_posteriors(posteriors: Floats, step: float) -> Floats:
    """For each class in turn and j = 1 … ⌊1/step⌋, the share of frames whose posterior is at least j·step."""
    return shares_at_or_above(posteriors, (step * np.arange(1, _threshold_count(step) + 1)).round(12))


def shares_at_or_above(posteriors: Floats, thresholds: Floats) -> Floats:
    thresholds = thresholds.astype(posteriors.dtype)  # so that a stored 0.06 is at least 3 × 0.02
    (frames, classes), count = posteriors.shape, len(thresholds)
    passed = np.searchsorted(thresholds, posteriors, side="right") + (count + 1) * np.arange(classes)
    histogram = np.bincount(passed.ravel(), minlength=classes * (count + 1)).reshape(classes, count + 1)
    return ((frames - histogram.cumsum(axis=1)[:, :-1]) / frames).ravel()


class Thresholding(PooledStream):
    options_type = ThresholdOptions
    options: ThresholdOptions

    @property
    def frame_kind(self) -> str:
        return self.options.dnn_frames

    @property
    def _panels(self) -> dict[str, list[int]]:
        """The networks of each member: all together or, in the paper's halves, each alone."""
        panels = self.options.panels()
        return {name: networks for name, networks in panels.items() if name} or panels

    def ensembles(self) -> list[EnsembleOptions]:
        return [EnsembleOptions(*(getattr(self.options, name) for name in EnsembleOptions.__struct_fields__))]

    def poolings(self, places: Places) -> list[Pooling]:
        return [
            Pooling(self, places.dnn / name / "post.scp", 0, places.own / self.name / name / "feats.scp", bool(name))
            for name in self._panels
        ]

    def members(self, places: Places) -> list[Member]:
        named = zip(self._panels, self.poolings(places), strict=True)
        return [Member(name or WHOLE, {0: pooling.vectors}, pooling.is_partial) for name, pooling in named]

    def leanings(self, bands: int) -> Floats:
        return np.repeat(np.eye(bands), _threshold_count(self.options.pt_step), axis=0)

    def pooler(self, state: State) -> Callable[[Floats], Floats]:
        return partial(threshold_posteriors, step=self.options.pt_step)

    def class_curves(self, places: Places, train: TrainingSet) -> tuple[Floats, TrainingSet]:
        train = train.among(archive := Archive(self.poolings(places)[0].vectors))
        return archive.stack(train.utterances).reshape(len(train.utterances), len(train.target.bands), -1), train

    def transform(self, read: Read) -> dict[str, list[Floats]]:
        return {
            name or WHOLE: [
                self.pool(self.networks.posteriors(frames, panel)) for frames in read(Source(self.frame_kind))
            ]
            for name, panel in self._panels.items()
        }

    def _files(self) -> list[str]:
        return [f"pair{pair}.npz" for pair in range(1, self.options.pairs + 1)]

    def save(self, places: Places, size: int, model: Path) -> None:
        (model / "dnn").mkdir(exist_ok=True)
        for file in self._files():
            shutil.copyfile(places.dnn / "nets" / file, model / "dnn" / file)

    def load(self, model: Path) -> None:
        from paraling.networks.dnn import Networks

        self.networks = Networks((load_state(model / "dnn" / file) for file in self._files()), self.options)
        self.pool = self.pooler({})
