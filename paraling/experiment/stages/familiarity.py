"""Stage 10's part in learning what the training audio is like. All targets of a fold share it."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np

from paraling.corpus.splits import speaker_groups
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.options import ExportOptions, Seed
from paraling.model.familiarity import FILE, Familiarity

EXAMPLES_A_RECORDING = 2  # at least, so that only a sample of a large corpus is read
GROUPS = 3


def _folder(experiment: Experiment, fold: Fold) -> Path:
    return experiment.exp / "shared" / fold.name / "familiarity"


def _fit(fold: Fold, examples: int, seed: int, out: Path) -> None:
    rng, speakers = np.random.default_rng(seed), fold.train.speakers()
    groups = speaker_groups(speakers, np.zeros_like(speakers), GROUPS, rng)
    rows = rng.permutation(len(speakers))[: examples // EXAMPLES_A_RECORDING]
    sources = fold.train.sources()
    recordings = (sources[fold.train.utterances[row]].read() for row in rows)
    Familiarity.fit(recordings, groups[rows], examples, seed).save(out)


def prepare_familiarity(experiment: Experiment, runner: Runner, folds: list[Fold]) -> list[Path]:
    """Does the work on the audio, and returns the files that the models depend on."""
    seed, export = experiment.settings[Seed], experiment.settings[ExportOptions]
    tasks = [
        Task(
            _folder(experiment, fold),
            "familiarity",
            partial(_fit, fold, export.detector_examples, seed.seed),
            fold.train.files("utt2spk"),  # the checksums stand for the audio
            [seed],
            details=str(export.detector_examples),
        )
        for fold in folds
    ]
    runner.run("familiar audio", tasks)
    return [task.folder / FILE for task in tasks]


def write_familiarity(experiment: Experiment, target: str, fold: Fold, out: Path) -> None:
    """Into a model's folder."""
    shutil.copyfile(_folder(experiment, fold) / FILE, out / FILE)
