"""Stage 5's end: the systems that pool frame posteriors without an SVM."""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.evaluation.summary import Summary
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.step import archive_files
from paraling.experiment.system_files import SystemFiles
from paraling.formats.archive import Archive
from paraling.networks.comparators import COMPARATORS


def _write_comparators(scp: Path, target: str, fold: Fold, out: Path) -> None:
    train, archive = fold.train.training_set(target), Archive(scp)
    train = train.subset(train.development) if train.has_development else train
    for name, rule in COMPARATORS.items():
        pooled = (np.stack(list(map(rule, archive.select(data.utterances)))) for data in (fold.test, train))
        test, cv = map(train.target.from_bands, pooled)
        summary = Summary(train.target.score(train.labels, cv), train.target.metric)
        SystemFiles(out, name).write((fold.test.utterances, test), (train.utterances, cv), summary)


def write_comparators(experiment: Experiment, runner: Runner) -> None:
    tasks = []
    for target, fold, _ in experiment.ensemble_runs():
        if not fold.is_final:
            scp = experiment.places(target, fold).dnn / "post.scp"
            inputs = [*archive_files(runner, scp), *fold.train.training_files(target), *fold.test.files()]
            make = partial(_write_comparators, scp, target, fold)
            tasks.append(Task(experiment.systems(target, fold), "comparators", make, inputs))
    runner.run("comparators", tasks, here=True)
