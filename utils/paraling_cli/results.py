"""Stage 9's view of an experiment: each system's answers over all folds, beside the truth."""

from dataclasses import dataclass

import numpy as np

from paraling.corpus.folds import UNLABELLED, overlaps
from paraling.errors import UserError, some_of
from paraling.evaluation.scores import Predictions
from paraling.features.thresholding import COMPARATORS
from paraling.formats.archive import Archive
from paraling_cli.layout import FUSION, GLOBAL, Layout
from paraling_cli.systems import Summary, SystemFiles


@dataclass(frozen=True)
class Result:
    target: str
    system: str
    predictions: Predictions
    summaries: list[Summary]  # by fold

    @property
    def cv_uar(self) -> float:
        return float(np.mean([summary.cv_uar for summary in self.summaries]))

    @property
    def test_speakers(self) -> str:
        """By which the test set was standardised in any fold: none, cluster or known."""
        return "+".join(sorted({summary.test_speakers for summary in self.summaries} - {"none"})) or "none"


def system_names(layout: Layout) -> list[str]:
    names = [name + suffix for name in (FUSION, *layout.streams) for suffix in ("", GLOBAL)]
    return names + list(COMPARATORS) * layout.uses_dnn


def collect_results(layout: Layout) -> list[Result]:
    for fold in layout.folds:  # stage 1 checks this too, but the folds can be edited after it
        if shared := overlaps(fold.train.table("utt2spk"), fold.test.table("utt2spk")):
            raise UserError(f"{fold.name} has a speaker in both its training and its test set: {some_of(shared)}.")
    results = []
    utterances = [utterance for fold in layout.folds for utterance in fold.test.utterances]
    for target in layout.targets:
        classes = layout.folds[0].train.training_set(target).classes
        if any(fold.train.training_set(target).classes != classes for fold in layout.folds):
            raise UserError(f"The folds' training sets have different classes in utt2{target}. Run stage 1 again.")
        labels = [label for fold in layout.folds for label in fold.test.column(f"utt2{target}", fold.test.utterances)]
        if unknown := set(labels) - {*classes, UNLABELLED}:
            raise UserError(f"utt2{target} has test classes that training lacks: {some_of(sorted(unknown))}.")
        truth = np.array([-1 if label == UNLABELLED else classes.index(label) for label in labels])
        for system in system_names(layout):
            files = [SystemFiles(layout.systems(target, fold), system) for fold in layout.folds]
            posteriors = [
                Archive(each.test).stack(fold.test.utterances) for each, fold in zip(files, layout.folds, strict=True)
            ]
            predictions = Predictions(classes, utterances, truth, np.concatenate(posteriors))
            results.append(Result(target, system, predictions, [each.summary() for each in files]))
    return results
