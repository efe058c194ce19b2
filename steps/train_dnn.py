#!/usr/bin/env python3
"""Train frame DNNs in pairs, on complementary halves of the training speakers.

Writes <exp>/<target>/<fold>/dnn/nets/pair<N>.npz, and pair<N>.utt2net, which says which of the two saw each
utterance. None sees a development set, on which they are judged. Does nothing unless a stream uses frame posteriors.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paraling.corpus.people import person_weights
from paraling.corpus.splits import complementary_halves
from paraling.features.dnn_options import DnnOptions, EnsembleOptions
from paraling.features.spectral import FRAME_SECONDS
from paraling.formats.archive import Archive
from paraling.formats.state import save_state
from paraling.formats.tables import write_table
from paraling.types import State
from paraling_cli.digests import digest_of
from paraling_cli.layout import Fold, Layout
from paraling_cli.options import Scope, Seed, TaskOptions
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task

if TYPE_CHECKING:
    from paraling.features.dnn_training import FrameStore


@lru_cache(maxsize=1)  # a job takes several pairs of one fold in a row
def training_frames(scp: Path, fold: Fold, utterances: tuple[str, ...], options: DnnOptions) -> "FrameStore":
    from paraling.features.dnn_training import FrameStore, excerpts

    seconds = sum(map(float, fold.train.column("utt2dur", utterances)))
    return FrameStore(excerpts(Archive(scp).select(utterances), seconds / FRAME_SECONDS), options)


@lru_cache(maxsize=1)  # the first task of a team trains all its pairs
def train_team(
    scp: Path, target: str, fold: Fold, options: DnnOptions, seed: int, team: range
) -> dict[int, tuple[State, dict[str, int]]]:
    """Each pair's networks, and which of the two saw each utterance."""
    from paraling.features.dnn_training import Learner, some_networks, train_networks

    train = fold.train.training_set(target).without_development()
    store = training_frames(scp, fold, tuple(train.utterances), options)
    rngs = [np.random.default_rng([seed, pair]) for pair in team]
    halves = [(half, rng) for rng in rngs for half in complementary_halves(train, rng)]
    learners = [Learner(np.flatnonzero(np.repeat(half, store.lengths)), rng) for half, rng in halves]
    labels = np.repeat(train.labels, store.lengths)
    worth = np.repeat(person_weights(train.speakers, train.labels, store.lengths), store.lengths)
    state = train_networks(store, labels, len(train.classes), learners, options, worth)
    seen_by = [dict(zip(train.utterances, (1 + second).tolist(), strict=True)) for second, _ in halves[1::2]]
    return {
        pair: (some_networks(state, slice(2 * place, 2 * place + 2)), seen_by[place]) for place, pair in enumerate(team)
    }


def write_pair(train: Callable[[], dict[int, tuple[State, dict[str, int]]]], pair: int, out: Path) -> None:
    state, seen_by = train()[pair]
    save_state(out / f"pair{pair}.npz", state)
    write_table(out / f"pair{pair}.utt2net", seen_by)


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
            partial(write_pair, partial(train_team, scp, target, fold, options, seed.seed, team), pair),
            [*fold.train.training_files(target), *frames],
            [options, seed],
            details=f"{len(team)} together",
            team=digest_of([target, fold.name, team.start]),
        )
        for target, fold in layout.dnn_runs()
        for team in (pairs[start : start + together] for start in range(0, len(pairs), together))
        for pair in team
    ]
    step.run("pairs of DNNs", tasks)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [EnsembleOptions, DnnOptions, Seed, Scope, TaskOptions])
