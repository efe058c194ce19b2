"""Stage 6: frames pooled into vectors, by what is fitted on a fold's training set."""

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
from paraling.formats.state import save_state
from paraling.streams.base import Pooling


def _fit_and_pool(pooling: Pooling, fold: Fold, seed: int, out: Path) -> None:
    frames, stream = Archive(pooling.frames), pooling.stream
    train = [utterance for utterance in fold.train.utterances if not pooling.is_partial or utterance in frames]
    state = stream.fit(frames.select(train), pooling.size, np.random.default_rng([seed, pooling.size]))
    if state:
        save_state(out / "model.npz", state)
    utterances = sorted([*train, *fold.test.utterances])
    write_archive(out / "feats.scp", zip(utterances, map(stream.pooler(state), frames.select(utterances)), strict=True))


def pool_frames(experiment: Experiment, runner: Runner) -> None:
    seed, files_of_frames = experiment.settings[Seed], cache(partial(archive_files, runner))
    tasks = {  # by output, as targets share what does not depend on their labels
        pooling.vectors: Task(
            pooling.vectors.parent,
            name,
            partial(_fit_and_pool, pooling, fold, seed.seed),
            [*fold.train.files(), *fold.test.files(), *files_of_frames(pooling.frames)],
            [stream.options, seed],
            unused=[stream.size_option],  # its folder names its one size
            weight=pooling.stream.cost(pooling.size),
            code=[stream],
        )
        for target, fold in experiment.runs()
        for name, stream in experiment.fused_in(fold).items()
        for pooling in stream.poolings(experiment.places(target, fold))
    }
    runner.run("fitted features", list(tasks.values()))


MAKE_FITTED_FEATS = Step("make_fitted_feats", pool_frames, "data feats exp", [*STREAM_GROUPS, Seed])
