"""Stage 9's view of an experiment: each system's answers over all folds, beside the truth."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import number_by_appearance
from paraling.errors import UserError, some_of
from paraling.evaluation.results import Result, Tested
from paraling.evaluation.scores import Predictions
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.system_files import SystemFiles
from paraling.formats.archive import Archive
from paraling.model.store import FUSION, GLOBAL
from paraling.networks.comparators import COMPARATORS
from paraling.speakers.finder import adjusted_rand_index
from paraling.targets.base import UNLABELLED
from paraling.targets.classes import Classes


def system_names(experiment: Experiment, fold: Fold) -> list[str]:
    names = [name + suffix for name in (FUSION, *experiment.fused_in(fold)) for suffix in ("", GLOBAL)]
    return (
        names + list(COMPARATORS) if any(stream.ensembles() for stream in experiment.fused_in(fold).values()) else names
    )


def _clustered(experiment: Experiment) -> list[Fold]:
    return [fold for fold in experiment.folds if experiment.needs_speakers and experiment.speakers(fold).has("utt2spk")]


def result_files(experiment: Experiment) -> list[Path]:
    """All that `collect_results` and `speaker_rows` read, and the corpus's caveats."""
    files = [
        experiment.data / "caveats.txt",
        *(experiment.speakers(fold).path / "utt2spk" for fold in _clustered(experiment)),
    ]
    for target, fold in experiment.runs():
        files += [
            *fold.train.training_files(target),
            *fold.test.files("utt2spk", f"utt2{target}"),
            *fold.test.audio_files(),
        ]
        files += [
            file
            for name in system_names(experiment, fold)
            for file in SystemFiles(experiment.systems(target, fold), name).all()
        ]
    return files


def speaker_rows(experiment: Experiment) -> list[list[object]]:
    rows: list[list[object]] = [["fold", "speakers", "found", "adjusted_rand_index"]]
    for fold in _clustered(experiment):
        true, found = (
            fold.test.speakers(),
            number_by_appearance(experiment.speakers(fold).column("utt2spk", fold.test.utterances)),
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


def collect_result(experiment: Experiment, target: str, system: str, folds: list[Fold]) -> Result:
    utterances = [key for fold in folds for key in fold.test.utterances]
    speakers = [name for fold in folds for name in fold.test.column("utt2spk", fold.test.utterances)]
    own = [fold.train.training_set(target).target.outputs for fold in folds]  # tasks may differ in their classes
    classes = sorted(set().union(*own))
    labels = [label for fold, names in zip(folds, own, strict=True) for label in _test_labels(fold, target, names)]
    truth = Classes(classes).encode(labels)
    files = [SystemFiles(experiment.systems(target, fold), system) for fold in folds]
    posteriors = [
        Archive(each.test).stack(fold.test.utterances) @ np.equal.outer(names, classes)
        for each, fold, names in zip(files, folds, own, strict=True)
    ]
    predictions = Predictions(classes, utterances, speakers, truth, np.concatenate(posteriors))
    tested = [Tested(fold.name, fold.task, len(fold.test.utterances)) for fold in folds]
    return Result(target, system, predictions, tested, [each.summary() for each in files])


def collect_results(experiment: Experiment) -> list[Result]:
    """A system that serves in some tasks only is scored on those."""
    folds_of = defaultdict(list)
    for fold in experiment.folds:
        for system in system_names(experiment, fold):
            folds_of[system].append(fold)
    return [collect_result(experiment, target, *each) for target in experiment.targets for each in folds_of.items()]


def test_paths(folds: Iterable[Fold]) -> dict[str, str]:
    return {key: source.location for fold in folds for key, source in fold.test.sources().items()}
