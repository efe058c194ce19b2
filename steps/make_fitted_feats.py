#!/usr/bin/env python3
"""Pool frames into one vector an utterance, for each stream that is fitted on a fold's training set.

Writes <exp>/<target>/<fold>/<stream>/feats.scp if the stream depends on the labels, and otherwise
<exp>/shared/<fold>/<stream>/<size>/feats.scp, once for all targets.
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.features.base import FittedStream
from paraling.formats.archive import Archive, write_archive
from paraling.formats.state import save_state
from paraling_cli.layout import STREAM_GROUPS, Fold, Layout, uses_dnn
from paraling_cli.options import Seed
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task


def fit_and_pool(stream: FittedStream, scp: Path, fold: Fold, whole: bool, size: int, seed: int, out: Path) -> None:
    frames = Archive(scp)
    train = [utterance for utterance in fold.train.utterances if whole or utterance in frames]
    state = stream.fit(frames.select(train), size, np.random.default_rng([seed, size]))
    if state:
        save_state(out / "model.npz", state)
    utterances = sorted([*train, *fold.test.utterances])
    write_archive(out / "feats.scp", zip(utterances, map(stream.pooler(state), frames.select(utterances)), strict=True))


def main(step: Step) -> None:
    layout, seed = Layout(step), step.settings[Seed]
    tasks = {}
    for target, fold in layout.runs():
        for name, stream in layout.streams_in(fold).items():
            if not isinstance(stream, FittedStream):
                continue
            for part in layout.parts(stream):
                scp = (
                    layout.dnn(target, fold) / part / "post.scp" if uses_dnn(stream) else layout.features(stream.frames)
                )
                inputs = [*fold.train.files(), *fold.test.files(), *step.archive_files(scp)]
                for size, output in layout.vectors(name, target, fold, part).items():
                    make = partial(fit_and_pool, stream, scp, fold, not part, size, seed.seed)
                    tasks[output] = Task(
                        output.parent,
                        name,
                        make,
                        inputs,
                        [stream.options, seed],
                        unused=[stream.size_option],  # its folder names its one size
                        weight=stream.cost(size),
                    )
    step.run("fitted features", list(tasks.values()))


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [*STREAM_GROUPS, Seed])
