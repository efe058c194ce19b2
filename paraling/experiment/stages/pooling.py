"""Stage 6: frames pooled into vectors, by what is fitted on a fold's training set."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.experiment.groups import STREAM_GROUPS
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.options import Seed
from paraling.experiment.step import Step, archive_files
from paraling.formats.archive import Archive, write_archive
from paraling.formats.state import load_state, save_state
from paraling.streams.base import Pooling
from paraling.types import State

MODEL = "model.npz"


def _pool(pooling: Pooling, state: State, fold: Fold, out: Path) -> None:
    frames = Archive(pooling.frames)
    utterances = sorted([*_training_utterances(pooling, frames, fold), *fold.test.utterances])
    vectors = map(pooling.stream.pooler(state), frames.select(utterances))
    write_archive(out / "feats.scp", zip(utterances, vectors, strict=True))


def _training_utterances(pooling: Pooling, frames: Archive, fold: Fold) -> list[str]:
    return [utterance for utterance in fold.train.utterances if not pooling.is_partial or utterance in frames]


def _fit_and_pool(pooling: Pooling, fold: Fold, seed: int, out: Path) -> None:
    frames, rng = Archive(pooling.frames), np.random.default_rng([seed, pooling.size])
    state = pooling.stream.fit(frames.select(_training_utterances(pooling, frames, fold)), pooling.size, rng)
    if state:
        save_state(out / MODEL, state)
    _pool(pooling, state, fold, out)


def _pool_copies(pooling: Pooling, fold: Fold, fitted: list[Path], out: Path) -> None:
    _pool(pooling, load_state(fitted[0]) if fitted else {}, fold, out)


def pool_frames(experiment: Experiment, runner: Runner) -> None:
    seed, files_of_frames = experiment.settings[Seed], cache(partial(archive_files, runner))

    def task(pooling: Pooling, fold: Fold, make: Callable[[Path], None], fitted: Sequence[Path] = ()) -> Task:
        return Task(
            pooling.vectors.parent,
            pooling.stream.name,
            make,
            [*fold.train.files(), *fold.test.files(), *files_of_frames(pooling.frames), *fitted],
            [pooling.stream.options, seed],
            unused=[pooling.stream.size_option],  # its folder names its one size
            weight=pooling.stream.cost(pooling.size),
            code=[pooling.stream],
        )

    work = {  # by output, as targets share what does not depend on their labels
        pooling.vectors: (fold, pooling, copied)
        for target, fold in experiment.runs()
        for stream in experiment.fused_in(fold).values()
        for pooling, *copied in zip(
            *(stream.poolings(experiment.places(target, fold).of_copy(copy)) for copy in (0, *experiment.copies)),
            strict=True,
        )
    }.values()
    runner.run(
        "fitted features", [task(each, fold, partial(_fit_and_pool, each, fold, seed.seed)) for fold, each, _ in work]
    )
    tasks = []
    for fold, pooling, copied in work:
        fitted = [path for path in [pooling.vectors.with_name(MODEL)] if path.is_file()]
        tasks += [task(each, fold, partial(_pool_copies, each, fold, fitted), fitted) for each in copied]
    runner.run("the same of degraded copies", tasks)


MAKE_FITTED_FEATS = Step("make_fitted_feats", pool_frames, "data feats exp", [*STREAM_GROUPS, Seed])
