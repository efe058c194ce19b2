"""Stage 8: the streams' answers, combined."""

from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.evaluation.summary import Summary, speakers_used
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.options import Scope, TaskOptions
from paraling.experiment.step import Step
from paraling.experiment.system_files import SystemFiles
from paraling.formats.archive import Archive, write_archive
from paraling.formats.tables import write_lines
from paraling.learners.fusion import FUSIONS, FusionOptions, held_out_fusion, save_fusion
from paraling.model.store import FUSION, GLOBAL


def _fuse(name: str, members: list[SystemFiles], target: str, fold: Fold, options: FusionOptions, out: Path) -> None:
    archives = [Archive(member.cv) for member in members]
    train = fold.train.training_set(target)
    train = train.subset(np.array([all(key in archive for archive in archives) for key in train.utterances]))
    cv = np.stack([archive.stack(train.utterances) for archive in archives])
    test = np.stack([Archive(member.test).stack(fold.test.utterances) for member in members])
    test = test.reshape(len(members), -1, len(train.target.outputs))  # the final fold has no test set
    kind = FUSIONS[type(train.target)]
    evidence = kind.evidence_type(train.labels, train.speakers)
    fusion = kind.fit(cv, evidence, options)
    held_out = held_out_fusion(kind, cv, evidence, train.bands, options, np.random.default_rng(0))
    summaries = [member.summary() for member in members]
    summary = Summary(
        cv_score=train.target.score(train.labels, held_out),
        metric=train.target.metric,
        test_speakers=speakers_used(each for each, weight in zip(summaries, fusion.weights, strict=True) if weight),
        weights=dict(zip((member.name for member in members), fusion.weights.tolist(), strict=True)),
        by_speaker=float(fusion.weights @ [each.share_by_speaker for each in summaries]),
        by_conditions=float(fusion.weights @ [each.by_conditions for each in summaries]),
    )
    if summaries[0].degradations is not None:
        weighted = compress(summaries, fusion.weights)
        summary.degradations = sorted({kind for each in weighted for kind in each.degradations or ()})
    SystemFiles(out, name).write((fold.test.utterances, fusion(test)), (train.utterances, held_out), summary)
    if all(member.degraded.is_file() for member in members) and (keys := list(Archive(members[0].degraded))):
        degraded = fusion(np.stack([Archive(member.degraded).stack(keys) for member in members]))
        write_archive(SystemFiles(out, name).degraded, zip(keys, degraded, strict=True))
    write_lines(out / f"{name}.classes", train.target.outputs)
    save_fusion(fusion, out / f"{name}.npz")


def fuse_streams(experiment: Experiment, runner: Runner) -> None:
    options = experiment.settings[FusionOptions]
    tasks = []
    for target, fold in experiment.runs():
        folder = experiment.systems(target, fold)
        for suffix in "", GLOBAL:
            members = [SystemFiles(folder, name + suffix) for name in experiment.fused_in(fold)]
            inputs = [
                *fold.train.training_files(target),
                *fold.test.files(),
                *(file for member in members for file in member.all()),
            ]
            make = partial(_fuse, FUSION + suffix, members, target, fold, options)
            tasks.append(Task(folder, FUSION + suffix, make, inputs, [options, experiment.settings[TaskOptions]]))
    runner.run("fusion", tasks, here=True)


FUSE = Step("fuse", fuse_streams, "data exp", [FusionOptions, Scope, TaskOptions])
