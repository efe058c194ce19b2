#!/usr/bin/env python3
"""Combine the streams' posteriors into the systems `fusion` and `fusion-global`, in <exp>/<target>/<fold>/systems/.

The weights are fitted on the posteriors of held-out training utterances.
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.classifiers.criteria import uar
from paraling.classifiers.fusion import FusionOptions, fit_fusion
from paraling.errors import UserError, some_of
from paraling.formats.archive import Archive
from paraling.formats.state import flatten, save_state
from paraling.formats.tables import write_lines
from paraling_cli.layout import FUSION, GLOBAL, Fold, Layout
from paraling_cli.options import Scope
from paraling_cli.step import Step, run_step
from paraling_cli.systems import Summary, SystemFiles, speakers_used
from paraling_cli.tasks import Task


def fuse(name: str, members: list[SystemFiles], target: str, fold: Fold, options: FusionOptions, out: Path) -> None:
    archives = [Archive(member.cv) for member in members]
    train = fold.train.training_set(target)
    train = train.subset(np.array([all(key in archive for archive in archives) for key in train.utterances]))
    cv = np.stack([archive.stack(train.utterances) for archive in archives])
    test = np.stack([Archive(member.test).stack(fold.test.utterances) for member in members])
    test = test.reshape(len(members), -1, len(train.classes))  # the final fold has no test set
    fusion = fit_fusion(cv, train.labels, options)
    used = speakers_used(member.summary() for member, weight in zip(members, fusion.weights, strict=True) if weight)
    weights = dict(zip((member.name for member in members), fusion.weights.tolist(), strict=True))
    summary = Summary(uar(train.labels, fusion(cv)), used, weights=weights)
    SystemFiles(out, name).write((fold.test.utterances, fusion(test)), (train.utterances, fusion(cv)), summary)
    write_lines(out / f"{name}.classes", train.classes)
    save_state(out / f"{name}.npz", flatten(fusion))


def streams_of(layout: Layout, fold: Fold, options: FusionOptions) -> list[str]:
    limited = {pair.partition(":")[0] for pair in options.fusion_tasks}
    if unknown := {pair.partition(":")[2] for pair in options.fusion_tasks} - {
        each.task for each in layout.folds_named("")
    }:
        raise UserError(f"--fusion-tasks: the corpus has no task {some_of(sorted(unknown))}.")
    names = [name for name in layout.streams if name not in limited or f"{name}:{fold.task}" in options.fusion_tasks]
    return names or list(layout.streams)


def main(step: Step) -> None:
    layout, options = Layout(step), step.settings[FusionOptions]
    tasks = []
    for target, fold in layout.runs():
        folder = layout.systems(target, fold)
        for suffix in "", GLOBAL:
            members = [SystemFiles(folder, name + suffix) for name in streams_of(layout, fold, options)]
            inputs = [
                *fold.train.training_files(target),
                *fold.test.files(),
                *(file for member in members for file in member.all()),
            ]
            make = partial(fuse, FUSION + suffix, members, target, fold, options)
            tasks.append(Task(folder, FUSION + suffix, make, inputs, [options]))
    step.run("fusion", tasks, here=True)


if __name__ == "__main__":
    run_step(main, __doc__, "data exp", [FusionOptions, Scope])
