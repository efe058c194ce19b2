#!/usr/bin/env python3
"""Train frame DNNs in pairs, on complementary halves of the training speakers.

Writes <exp>/<target>/<fold>/dnn/nets/pair<N>.npz, and pair<N>.utt2net, which says which of the two saw each
utterance. Does nothing unless a stream uses frame posteriors.
"""

from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paraling.corpus.splits import complementary_halves
from paraling.features.dnn_options import DnnOptions, EnsembleOptions
from paraling.features.spectral import FRAME_SECONDS
from paraling.formats.archive import Archive
from paraling.formats.state import save_state
from paraling.formats.tables import write_table
from paraling_cli.layout import Fold, Layout
from paraling_cli.options import Scope, Seed
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task

if TYPE_CHECKING:
    from paraling.features.dnn import FrameStore


@lru_cache(maxsize=1)  # a job takes several pairs of one fold in a row
def training_frames(scp: Path, fold: Fold, options: DnnOptions) -> "FrameStore":
    from paraling.features.dnn import FrameStore, excerpts

    seconds = sum(map(float, fold.train.table("utt2dur").values()))
    return FrameStore(excerpts(Archive(scp).select(fold.train.utterances), seconds / FRAME_SECONDS), options)


def train_pair(scp: Path, target: str, fold: Fold, options: DnnOptions, seed: int, pair: int, out: Path) -> None:
    from paraling.features.dnn import train_networks

    train, store = fold.train.training_set(target), training_frames(scp, fold, options)
    rng = np.random.default_rng([seed, pair])
    halves = complementary_halves(train, rng)
    subsets = [np.flatnonzero(np.repeat(half, store.lengths)) for half in halves]
    labels = np.repeat(train.labels, store.lengths)
    save_state(out / f"pair{pair}.npz", train_networks(store, labels, len(train.classes), subsets, options, rng))
    write_table(out / f"pair{pair}.utt2net", dict(zip(train.utterances, 1 + halves[1], strict=True)))


def main(step: Step) -> None:
    layout = Layout(step)
    if not layout.uses_dnn:
        return
    options, ensemble, seed = step.settings[DnnOptions], step.settings[EnsembleOptions], step.settings[Seed]
    scp = layout.features(ensemble.dnn_frames)
    frames = step.archive_files(scp)
    tasks = [
        Task(
            layout.dnn(target, fold) / "nets",
            f"pair{pair}",
            partial(train_pair, scp, target, fold, options, seed.seed, pair),
            [*fold.train.training_files(target), *frames],
            [options, seed],
        )
        for target, fold in layout.runs()
        for pair in range(1, ensemble.pairs + 1)
    ]
    step.run("pairs of DNNs", tasks)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [EnsembleOptions, DnnOptions, Seed, Scope])
