"""A whole experiment in one call: the steps that a recipe's run.sh lists."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from paraling.engine.jobs import JobOptions
from paraling.engine.runner import Caller, Runner, Say, say_aloud, say_nothing
from paraling.errors import UserError
from paraling.experiment.importing.corpus import IMPORT_CORPUS
from paraling.experiment.launch import STAGES, Launch, refuse_another_corpus
from paraling.experiment.python_input import frame_as_csv, save_table, settings_from_python
from paraling.experiment.results import Results
from paraling.experiment.stages.classifiers import TRAIN_SVM
from paraling.experiment.stages.export import EXPORT_MODEL
from paraling.experiment.stages.features import MAKE_FRAME_FEATS, MAKE_UTTERANCE_FEATS
from paraling.experiment.stages.folds import MAKE_FOLDS
from paraling.experiment.stages.frame_networks import COMPUTE_POSTERIORS, TRAIN_DNN
from paraling.experiment.stages.fusion import FUSE
from paraling.experiment.stages.permutations import PERMUTE_LABELS
from paraling.experiment.stages.pooling import MAKE_FITTED_FEATS
from paraling.experiment.stages.reporting import MAKE_REPORT
from paraling.experiment.stages.scores import SCORE
from paraling.experiment.stages.speakers import CLUSTER_SPEAKERS

if TYPE_CHECKING:
    from pandas import DataFrame

PIPELINE = (
    (1, "Prepare", IMPORT_CORPUS),
    (1, "Audit and folds", MAKE_FOLDS),
    (2, "Frame features", MAKE_FRAME_FEATS),
    (3, "Utterance features", MAKE_UTTERANCE_FEATS),
    (4, "Test speakers", CLUSTER_SPEAKERS),
    (5, "Frame DNNs", TRAIN_DNN),
    (5, "Frame posteriors", COMPUTE_POSTERIORS),
    (6, "Fitted features", MAKE_FITTED_FEATS),
    (7, "SVMs", TRAIN_SVM),
    (8, "Fusion", FUSE),
    (9, "Permutation test", PERMUTE_LABELS),
    (9, "Scores", SCORE),
    (9, "Report", MAKE_REPORT),
    (10, "Model", EXPORT_MODEL),
)


def run_stages(launch: Launch, say: Say) -> None:
    """Within `launch.started`."""
    if 1 in launch.stages and not launch.corpus:
        raise UserError("Give the corpus with --corpus.")
    for stage, title, step in PIPELINE:
        if stage in launch.stages:
            say(f"Stage {stage}: {title}")
            others = {"corpus": launch.corpus} if step is IMPORT_CORPUS and launch.corpus else {}
            step.run(launch.experiment, Caller(launch.work_dir, say), **others)


def run(
    corpus: "DataFrame | str | os.PathLike[str] | None",
    work_dir: str | os.PathLike[str],
    *,
    stage: int = 0,
    stop_stage: int = STAGES[-1],
    verbose: bool = True,
    **options: object,
) -> Results:
    """Runs an experiment, as `run.sh` does, and redoes only what is missing or outdated.

    `corpus` is a DataFrame with the columns `path`, `speaker` and `label`, or whatever `--corpus` takes. A DataFrame's
    paths start from the current folder. `options` are `run.sh`'s, with underscores; each is text, a number, a bool, a
    path or a list. A fault in the corpus or the options raises `paraling.UserError`.
    """
    say, settings = say_aloud if verbose else say_nothing, settings_from_python(options)
    if corpus is None or isinstance(corpus, str | os.PathLike):
        table, launch = None, Launch.plan(settings, Path(work_dir), Path(corpus) if corpus else None, stage, stop_stage)
    else:
        settings = settings.but(audio_root=settings.texts.get("audio_root") or os.getcwd())
        table, launch = frame_as_csv(corpus), Launch.plan(settings, Path(work_dir), None, stage, stop_stage)
        launch = replace(launch, corpus=(path := launch.experiment.data / "given/table.csv"))
        if stage > 1:
            refuse_another_corpus(path, launch.experiment)
    with launch.started(say):
        if table is not None:
            save_table(table, path, Runner("run", launch.experiment.data, launch.experiment.settings[JobOptions]))
        run_stages(launch, say)
        return Results(launch.work_dir, scored=stop_stage >= 9)
