"""Stage 9's view of an experiment: each system's answers over all folds, beside the truth."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import UNLABELLED, number_by_appearance
from paraling.errors import UserError, some_of
from paraling.evaluation.scores import Predictions
from paraling.evaluation.uncertainty import interval
from paraling.features.thresholding import COMPARATORS
from paraling.formats.archive import Archive
from paraling.speakers.finder import adjusted_rand_index
from paraling_cli.layout import FUSION, GLOBAL, Fold, Layout, needs_speakers
from paraling_cli.systems import Summary, SystemFiles, speakers_used

SPEAKERS_FROM = {"cluster": "speakers found in the unlabelled test audio", "known": "the true test speakers"}


def percent(share: float, digits: int = 2) -> str:
    return "" if np.isnan(share) else f"{100 * share:.{digits}f}"


@dataclass(frozen=True)
class Result:
    target: str
    system: str
    predictions: Predictions
    folds: list[Fold]
    summaries: list[Summary]  # by fold

    @property
    def cv_uar(self) -> float:
        return float(np.mean([summary.cv_uar for summary in self.summaries]))

    @property
    def test_speakers(self) -> str:
        return speakers_used(self.summaries)

    def _share(self, by_fold: list[float]) -> float:
        return float(np.average(by_fold, weights=[len(fold.test.utterances) for fold in self.folds]))

    @property
    def by_speaker(self) -> float:
        """The share of the test set that was standardised by speaker, with a blend counting in part."""
        return self._share([summary.share_by_speaker for summary in self.summaries])

    @property
    def by_conditions(self) -> float:
        return self._share([summary.by_conditions for summary in self.summaries])

    @cached_property
    def interval(self) -> tuple[float, float]:
        return interval(self.predictions)

    @property
    def tested_on(self) -> str:
        answers = self.predictions
        unlabelled = len(answers.utterances) - answers.labelled
        if not answers.labelled:
            return f"{unlabelled} unlabelled utterances"
        rest = f" ({unlabelled} more have no label, and are not scored)" if unlabelled else ""
        return f"{answers.labelled} utterances of {answers.labelled_speakers} speakers{rest}"

    @property
    def use_of_test_audio(self) -> str:
        if self.test_speakers == "none":
            return "Each test utterance was judged alone, so no test audio was used for standardisation."
        sources = " and ".join(SPEAKERS_FROM[source] for source in self.test_speakers.split("+"))
        share = "Some" if np.isnan(self.by_speaker) else f"{percent(self.by_speaker, 0)}%"
        sentence = f"{share} of the test set was standardised by {sources}."
        if self.by_conditions:
            sentence += (
                f" {percent(self.by_conditions, 0)}% was recorded unlike the training set, and was first standardised"
                " together with the speakers who were recorded alike."
            )
        return sentence


def system_names(layout: Layout, fold: Fold) -> list[str]:
    names = [name + suffix for name in (FUSION, *layout.streams_in(fold)) for suffix in ("", GLOBAL)]
    return names + list(COMPARATORS) if layout.trains_dnn(fold) else names


def _clustered(layout: Layout) -> list[Fold]:
    return [
        fold for fold in layout.folds if needs_speakers(layout.step.settings) and layout.speakers(fold).has("utt2spk")
    ]


def result_files(layout: Layout) -> list[Path]:
    """All that `collect_results` and `speaker_rows` read, and the corpus's caveats."""
    files = [
        layout.step.args.data / "caveats.txt",
        *(layout.speakers(fold).path / "utt2spk" for fold in _clustered(layout)),
    ]
    for target, fold in layout.runs():
        files += [
            *fold.train.training_files(target),
            *fold.test.files("utt2spk", f"utt2{target}"),
            *fold.test.audio_files(),
        ]
        files += [
            file
            for name in system_names(layout, fold)
            for file in SystemFiles(layout.systems(target, fold), name).all()
        ]
    return files


def speaker_rows(layout: Layout) -> list[list[object]]:
    rows: list[list[object]] = [["fold", "speakers", "found", "adjusted_rand_index"]]
    for fold in _clustered(layout):
        true, found = (
            fold.test.speakers(),
            number_by_appearance(layout.speakers(fold).column("utt2spk", fold.test.utterances)),
        )
        rows.append([fold.name, true.max() + 1, found.max() + 1, f"{adjusted_rand_index(true, found):.3f}"])
    return rows


def _test_labels(fold: Fold, target: str, classes: list[str]) -> list[str]:
    """Stage 1 makes these checks too, but a fold can be edited after it."""
    if shared := set(fold.train.table("utt2spk").values()) & set(fold.test.table("utt2spk").values()):
        raise UserError(f"{fold.name} has speakers in both its training and its test set: {some_of(sorted(shared))}.")
    labels = fold.test.column(f"utt2{target}", fold.test.utterances)
    if unknown := set(labels) - {*classes, UNLABELLED}:
        raise UserError(f"{fold.name} has test classes of {target} that training lacks: {some_of(sorted(unknown))}.")
    return labels


def collect_result(layout: Layout, target: str, system: str, folds: list[Fold]) -> Result:
    utterances = [key for fold in folds for key in fold.test.utterances]
    speakers = [name for fold in folds for name in fold.test.column("utt2spk", fold.test.utterances)]
    own = [fold.train.training_set(target).classes for fold in folds]  # tasks may differ in their classes
    classes = sorted(set().union(*own))
    labels = [label for fold, names in zip(folds, own, strict=True) for label in _test_labels(fold, target, names)]
    truth = np.array([-1 if label == UNLABELLED else classes.index(label) for label in labels])
    files = [SystemFiles(layout.systems(target, fold), system) for fold in folds]
    posteriors = [
        Archive(each.test).stack(fold.test.utterances) @ np.equal.outer(names, classes)
        for each, fold, names in zip(files, folds, own, strict=True)
    ]
    predictions = Predictions(classes, utterances, speakers, truth, np.concatenate(posteriors))
    return Result(target, system, predictions, folds, [each.summary() for each in files])


def collect_results(layout: Layout) -> list[Result]:
    """A system that serves in some tasks only is scored on those."""
    folds_of = defaultdict(list)
    for fold in layout.folds:
        for system in system_names(layout, fold):
            folds_of[system].append(fold)
    return [collect_result(layout, target, *each) for target in layout.targets for each in folds_of.items()]
