"""The score that a model states: that of its own training data, task and inputs."""

from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import DataDir
from paraling.evaluation.results import SPEAKERS_FROM, percent
from paraling.evaluation.scores import Predictions
from paraling.evaluation.uncertainty import interval
from paraling.experiment.collecting import collect_result, result_files
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.system_files import SystemFiles
from paraling.formats.archive import Archive
from paraling.model.store import FUSION, GLOBAL, Score


def _tested_folds(experiment: Experiment, fold: Fold) -> list[Fold]:
    return [each for each in experiment.folds if each.task == fold.task] if fold.is_final else [fold]


def expectation_files(experiment: Experiment, target: str, fold: Fold) -> list[Path]:
    own = [
        file for name in (FUSION, FUSION + GLOBAL) for file in SystemFiles(experiment.systems(target, fold), name).all()
    ]
    return [*result_files(experiment), *own, *fold.test.files("utt2spk", f"utt2{target}")]


def _held_out(files: SystemFiles, target: str, fold: Fold) -> Predictions:
    archive, train = Archive(files.cv), fold.train.training_set(target)
    train = train.among(archive)
    speakers = list(map(str, train.speakers))
    return Predictions(train.target.outputs, train.utterances, speakers, train.labels, archive.stack(train.utterances))


def _unlike_the_tested(experiment: Experiment, fold: Fold) -> str:
    """How the models that were tested differ from this one, other than by a fold's share of the same corpus."""
    corpus, differences = DataDir(experiment.data / "all"), []
    if fold.is_final and corpus.has("utt2split") and set(corpus.table("utt2split").values()) != {"train"}:
        differences.append("without the test split")
    if any(
        stream.reads_text != experiment.streams[name].reads_text for name, stream in experiment.fused_in(fold).items()
    ):
        differences.append("on supplied transcripts")
    return " and ".join(differences)


def expected_score(experiment: Experiment, target: str, fold: Fold, system: str) -> Score:
    """The test score if the tested models were like this one, and otherwise its own cross-validation."""
    files, folds = SystemFiles(experiment.systems(target, fold), system), _tested_folds(experiment, fold)
    tested = collect_result(experiment, target, system, folds) if folds else None
    difference = _unlike_the_tested(experiment, fold)
    if tested and tested.predictions.labelled and not difference:
        answers = tested.predictions
        models = "This model" if folds == [fold] else f"Models trained in the same way, in {len(folds)} fold(s),"
        basis = f"{models} tested on {tested.tested_on}."
        if tested.test_speakers != "none":
            basis += f" They were standardised by {SPEAKERS_FROM[tested.test_speakers]}."
    else:
        answers = _held_out(files, target, fold)
        held_out = "The development set" if fold.train.training_set(target).has_development else "Cross-validation"
        basis = f"{held_out} of this model: {answers.labelled_speakers} speakers, who also chose its settings."
        if tested and tested.predictions.labelled:
            basis += f" Another model, trained {difference}, had a test score of {percent(tested.predictions.uar)}."
    low, high = (round(100 * end, 2) for end in interval(answers))
    return Score(
        uar=round(100 * answers.uar, 2),
        interval=None if np.isnan(low) else (low, high),
        cv_uar=round(100 * files.summary().cv_uar, 2),
        basis=basis,
    )
