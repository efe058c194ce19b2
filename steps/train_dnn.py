#!/usr/bin/env python3
"""Train frame DNNs in pairs, on complementary halves of the training speakers.

Writes <exp>/<target>/<fold>/dnn/nets/pair<N>.npz, and pair<N>.utt2net, which says which of the two saw each
utterance. Does nothing unless a stream uses frame posteriors.
"""

from collections.abc import Callable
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
from paraling.types import Bools, State
from paraling_cli.digests import digest_of
from paraling_cli.layout import Fold, Layout
from paraling_cli.options import Scope, Seed
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task

if TYPE_CHECKING:
    from paraling.features.dnn_training import FrameStore


@lru_cache(maxsize=1)  # a job takes several pairs of one fold in a row
def training_frames(scp: Path, fold: Fold, options: DnnOptions) -> "FrameStore":
    from paraling.features.dnn_training import FrameStore, excerpts

    seconds = sum(map(float, fold.train.table("utt2dur").values()))
    return FrameStore(excerpts(Archive(scp).select(fold.train.utterances), seconds / FRAME_SECONDS), options)


@lru_cache(maxsize=1)  # the first task of a team trains all its pairs
def train_team(
    scp: Path, target: str, fold: Fold, options: DnnOptions, seed: int, team: range
) -> dict[int, tuple[State, Bools]]:
    """Each pair's networks, and the utterances that its second one saw."""
    from paraling.features.dnn_training import Learner, some_networks, train_networks

    train, store = fold.train.training_set(target), training_frames(scp, fold, options)
    rngs = [np.random.default_rng([seed, pair]) for pair in team]
    halves = [(half, rng) for rng in rngs for half in complementary_halves(train, rng)]
    learners = [Learner(np.flatnonzero(np.repeat(half, store.lengths)), rng) for half, rng in halves]
    state = train_networks(store, np.repeat(train.labels, store.lengths), len(train.classes), learners, options)
    return {
        pair: (some_networks(state, slice(2 * place, 2 * place + 2)), halves[2 * place + 1][0])
        for place, pair in enumerate(team)
    }


def write_pair(train: Callable[[], dict[int, tuple[State, Bools]]], fold: Fold, pair: int, out: Path) -> None:
    state, in_second = train()[pair]
    save_state(out / f"pair{pair}.npz", state)
    write_table(out / f"pair{pair}.utt2net", dict(zip(fold.train.utterances, 1 + in_second, strict=True)))


def main(step: Step) -> None:
    layout = Layout(step)
    if not layout.uses_dnn:
        return
    options, ensemble, seed = step.settings[DnnOptions], step.settings[EnsembleOptions], step.settings[Seed]
    scp = layout.features(ensemble.dnn_frames)
    frames = step.archive_files(scp)
    pairs, together = range(1, ensemble.pairs + 1), ensemble.pairs_together(options.device)
    tasks = [
        Task(
            layout.dnn(target, fold) / "nets",
            f"pair{pair}",
            partial(write_pair, partial(train_team, scp, target, fold, options, seed.seed, team), fold, pair),
            [*fold.train.training_files(target), *frames],
            [options, seed],
            details=f"{len(team)} together",
            team=digest_of([target, fold.name, team.start]),
        )
        for target, fold in layout.runs()
        for team in (pairs[start : start + together] for start in range(0, len(pairs), together))
        for pair in team
    ]
    step.run("pairs of DNNs", tasks)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [EnsembleOptions, DnnOptions, Seed, Scope])
