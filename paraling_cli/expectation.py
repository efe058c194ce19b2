"""The score that a model states: that of its own training data, task and inputs."""

from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import DataDir
from paraling.evaluation.scores import Predictions
from paraling.evaluation.uncertainty import interval
from paraling.formats.archive import Archive
from paraling.model.store import Score
from paraling_cli.layout import FINAL, FUSION, GLOBAL, Fold, Layout
from paraling_cli.results import SPEAKERS_FROM, collect_result, percent, result_files
from paraling_cli.systems import SystemFiles


def _tested_folds(layout: Layout, fold: Fold) -> list[Fold]:
    return [each for each in layout.folds if each.task == fold.task] if fold.name.startswith(FINAL) else [fold]


def expectation_files(layout: Layout, target: str, fold: Fold) -> list[Path]:
    own = [file for name in (FUSION, FUSION + GLOBAL) for file in SystemFiles(layout.systems(target, fold), name).all()]
    return [*result_files(layout), *own, *fold.test.files("utt2spk", f"utt2{target}")]


def _held_out(files: SystemFiles, target: str, fold: Fold) -> Predictions:
    archive, train = Archive(files.cv), fold.train.training_set(target)
    train = train.subset(np.array([key in archive for key in train.utterances]))
    speakers = list(map(str, train.speakers))
    return Predictions(train.classes, train.utterances, speakers, train.labels, archive.stack(train.utterances))


def _unlike_the_tested(layout: Layout, fold: Fold) -> str:
    """How the models that were tested differ from this one, other than by a fold's share of the same corpus."""
    corpus, differences = DataDir(layout.step.args.data / "all"), []
    if fold.name.startswith(FINAL) and corpus.has("utt2split") and set(corpus.table("utt2split").values()) != {"train"}:
        differences.append("without the test split")
    if any(layout.recognizes(stream, fold) for stream in layout.streams_in(fold).values()):
        differences.append("on supplied transcripts")
    return " and ".join(differences)


def expected_score(layout: Layout, target: str, fold: Fold, system: str) -> Score:
    """The test score if the tested models were like this one, and otherwise its own cross-validation."""
    files, folds = SystemFiles(layout.systems(target, fold), system), _tested_folds(layout, fold)
    tested = collect_result(layout, target, system, folds) if folds else None
    difference = _unlike_the_tested(layout, fold)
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
