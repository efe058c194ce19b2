#!/usr/bin/env python3
"""Combine the streams' posteriors into the systems `fusion` and `fusion-global`, in <exp>/<target>/<fold>/systems/.

The weights are fitted on the posteriors of held-out training utterances. The fusion's own .cv.scp has each
group of those speakers under weights that were fitted on the others.
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.classifiers.criteria import Evidence, uar
from paraling.classifiers.fusion import FusionOptions, fit_fusion, held_out_fusion
from paraling.formats.archive import Archive
from paraling.formats.state import flatten, save_state
from paraling.formats.tables import write_lines
from paraling_cli.layout import FUSION, GLOBAL, Fold, Layout
from paraling_cli.options import Scope, TaskOptions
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
    evidence = Evidence(train.labels, train.speakers)
    fusion = fit_fusion(cv, evidence, options)
    held_out = held_out_fusion(cv, evidence, options, np.random.default_rng(0))
    summaries = [member.summary() for member in members]
    summary = Summary(
        cv_uar=uar(train.labels, held_out),
        test_speakers=speakers_used(each for each, weight in zip(summaries, fusion.weights, strict=True) if weight),
        weights=dict(zip((member.name for member in members), fusion.weights.tolist(), strict=True)),
        by_speaker=float(fusion.weights @ [each.share_by_speaker for each in summaries]),
        by_conditions=float(fusion.weights @ [each.by_conditions for each in summaries]),
    )
    SystemFiles(out, name).write((fold.test.utterances, fusion(test)), (train.utterances, held_out), summary)
    write_lines(out / f"{name}.classes", train.classes)
    save_state(out / f"{name}.npz", flatten(fusion))


def main(step: Step) -> None:
    layout, options = Layout(step), step.settings[FusionOptions]
    tasks = []
    for target, fold in layout.runs():
        folder = layout.systems(target, fold)
        for suffix in "", GLOBAL:
            members = [SystemFiles(folder, name + suffix) for name in layout.streams_in(fold)]
            inputs = [
                *fold.train.training_files(target),
                *fold.test.files(),
                *(file for member in members for file in member.all()),
            ]
            make = partial(fuse, FUSION + suffix, members, target, fold, options)
            tasks.append(Task(folder, FUSION + suffix, make, inputs, [options, step.settings[TaskOptions]]))
    step.run("fusion", tasks, here=True)


if __name__ == "__main__":
    run_step(main, __doc__, "data exp", [FusionOptions, Scope, TaskOptions])
