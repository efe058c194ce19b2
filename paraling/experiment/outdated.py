"""Nothing that is outdated stays beside new results."""

import re
import shutil
from pathlib import Path

from paraling.engine.backups import naming_backups
from paraling.engine.digests import digest_of
from paraling.engine.lineage import Lineage
from paraling.engine.runner import Runner
from paraling.engine.tasks import (
    RECORDS,
    Record,
    discard,
    discard_folder,
    follow_move,
    records_in,
    remove_empty_folders,
)
from paraling.experiment.layout import FOLD_NAME, PERMUTATIONS, Experiment
from paraling.model.store import MANIFEST

SET_ASIDE = ".outdated"
MODEL_TASK = "model-"


def model_task_name(task: str) -> str:
    return MODEL_TASK + digest_of(task)


def _set_aside(path: Path, record: Record, experiment: Experiment, runner: Runner) -> None:
    """A model may be in use, so the last one is kept."""
    folder = path.parents[1]
    for manifest in (Path(name) for name in record.outputs if Path(name).name == MANIFEST):
        if (folder / manifest).is_file():
            copy = experiment.exp / SET_ASIDE / folder.name / manifest.parent
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(folder / manifest.parent, copy)
            runner.say(f"  A model that these results do not describe is now in {copy.absolute()}")
    discard(path)
    remove_empty_folders(folder / "model")


def clear_outdated(experiment: Experiment, runner: Runner) -> None:
    """Work that is still valid stays, even that of a target or a fold which this run leaves out."""
    lineage, folds = Lineage(runner.digests), {fold.name for fold in experiment.all_folds}
    models = {model_task_name(fold.task) for fold in experiment.all_folds}
    old_models, old_work, gone = [], [], []
    for target in sorted(experiment.exp.glob("[!.]*/")):
        for path, record in (each for each in records_in(target) if each[0].stem.startswith(MODEL_TASK)):
            follow_move(path, record)
            if target.name not in experiment.targets or path.stem not in models or not lineage.holds_for(record):
                old_models.append((path, record))
        for fold in (folder for folder in target.iterdir() if re.fullmatch(f"{FOLD_NAME}|{PERMUTATIONS}", folder.name)):
            if fold.name not in {*folds, PERMUTATIONS}:
                gone.append(fold)
                continue
            for path, record in (each for made in fold.rglob(RECORDS) for each in records_in(made.parent)):
                follow_move(path, record)
                if not lineage.holds_for(record):
                    old_work.append(path)
    with naming_backups(path.parents[1] for path in [*old_work, *dict(old_models)]):
        for path, record in old_models:
            _set_aside(path, record, experiment, runner)
        for path in old_work:
            discard(path)
    for fold in gone:
        discard_folder(fold)
