"""Stage 9's view of an experiment: each system's answers over all folds, beside the truth."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import cast

import msgspec

from paraling.corpus.data_dir import DataDir, number_by_appearance
from paraling.corpus.labels import TargetOptions
from paraling.errors import UserError, some_of
from paraling.evaluation.agreement import Agreement, raters_agreement
from paraling.evaluation.degraded import UnderDegradation, under_degradation
from paraling.evaluation.permutation import Permutations
from paraling.evaluation.pooling import FoldAnswers, Pool, Side, are_of_people
from paraling.evaluation.results import Result, Tested
from paraling.experiment.held_out import HELD_OUT, read_held_out
from paraling.experiment.layout import PERMUTATIONS, Experiment, Fold
from paraling.experiment.options import PermutationOptions, Scope
from paraling.experiment.system_files import SystemFiles
from paraling.formats.archive import Archive
from paraling.frames.degradation import DEGRADATIONS
from paraling.model.store import FUSION, GLOBAL
from paraling.networks.comparators import COMPARATORS
from paraling.speakers.finder import adjusted_rand_index
from paraling.targets.base import UNLABELLED
from paraling.targets.options import DecisionOptions
from paraling.types import Options

PERMUTATIONS_A_SHARD = 25
SCORING_GROUPS: list[type[Options]] = [Scope, TargetOptions, DecisionOptions, PermutationOptions]


def system_names(experiment: Experiment, fold: Fold) -> list[str]:
    names = [name + suffix for name in (FUSION, *experiment.fused_in(fold)) for suffix in ("", GLOBAL)]
    return (
        names + list(COMPARATORS) if any(stream.ensembles() for stream in experiment.fused_in(fold).values()) else names
    )


def _clustered(experiment: Experiment) -> list[Fold]:
    return [fold for fold in experiment.folds if experiment.needs_speakers and experiment.speakers(fold).has("utt2spk")]


def label_files(fold: Fold, target: str) -> list[Path]:
    return [*fold.train.training_files(target), *fold.test.files("utt2spk", f"utt2{target}")]


def result_files(experiment: Experiment) -> list[Path]:
    """All that `collect_results` and `speaker_rows` read, and the corpus's caveats."""
    files = [
        experiment.data / "caveats.txt",
        *(experiment.speakers(fold).path / "utt2spk" for fold in _clustered(experiment)),
    ]
    if (experiment.data / HELD_OUT).is_file():
        files.append(experiment.data / HELD_OUT)
    for target, fold in experiment.runs():
        files += [*label_files(fold, target), *fold.test.audio_files()]
        files += [
            file
            for name in system_names(experiment, fold)
            for file in SystemFiles(experiment.systems(target, fold), name).all()
        ]
    if experiment.settings[TargetOptions].raters:
        files += [experiment.corpus.path / name for name in experiment.corpus.table_names()]
    collector = Collector(experiment)
    return files + [file for target in experiment.targets for file in collector.permutation_shards(target)]


def speaker_rows(experiment: Experiment) -> list[list[object]]:
    rows: list[list[object]] = [["fold", "speakers", "found", "adjusted_rand_index"]]
    for fold in _clustered(experiment):
        true, found = (
            fold.test.speakers(),
            number_by_appearance(experiment.speakers(fold).column("utt2spk", fold.test.utterances)),
        )
        rows.append([fold.name, true.max() + 1, found.max() + 1, f"{adjusted_rand_index(true, found):.3f}"])
    return rows


def _side(data: DataDir, target: str) -> Side:
    return Side(data.utterances, data.column("utt2spk", data.utterances), data.labels(target))


class Collector:
    """It reads each fold's tables once, for all systems."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.options = experiment, experiment.settings[DecisionOptions]
        self.sides, self._agreement = cache(self._read_sides), cache(self._read_agreement)
        self.held_out_column, self._sites = read_held_out(experiment.data)

    @staticmethod
    def _read_sides(target: str, fold: Fold) -> tuple[Side, Side]:
        """What has the target in training, and the test set. Stage 1 checks them, but a fold can be edited after it."""
        train, test = _side(fold.train, target), _side(fold.test, target)
        if shared := sorted(set(train.speakers) & set(test.speakers)):
            raise UserError(f"{fold.name} has speakers in both its training and its test set: {some_of(shared)}.")
        trained = fold.train.kind(target).target(train.labels)
        if unknown := sorted(label for label in set(test.labels) - {UNLABELLED} if not trained.can_score(label)):
            raise UserError(f"{fold.name} has test classes of {target} that training lacks: {some_of(unknown)}.")
        return train.labelled, test

    def site_of(self, fold: Fold) -> str:
        return self._sites.get(fold.name, "")

    def is_of_people(self, target: str, folds: Iterable[Fold]) -> bool:
        return are_of_people([self.sides(target, fold) for fold in folds])

    def answers(self, target: str, system: str, fold: Fold) -> FoldAnswers:
        files, (train, test) = SystemFiles(self.experiment.systems(target, fold), system), self.sides(target, fold)
        trained, cv = fold.train.kind(target).target(train.labels), Archive(files.cv)
        held_out = train.where([key in cv for key in train.utterances])
        tested = Archive(files.test).stack(test.utterances).reshape(-1, len(trained.outputs))
        return FoldAnswers(
            fold.task, trained, train, held_out, cv.stack(held_out.utterances), test, tested, self.site_of(fold)
        )

    def permutation_shards(self, target: str) -> dict[Path, range]:
        """The numbers of the permutations in each; 0 stands for the true labels."""
        count = self.experiment.settings[PermutationOptions].permutations
        if not count or not self.is_of_people(target, self.experiment.folds):
            return {}
        folder, numbers = self.experiment.exp / target / PERMUTATIONS, range(count + 1)
        starts = enumerate(numbers[::PERMUTATIONS_A_SHARD], 1)
        return {folder / f"shard{shard}.json": numbers[at : at + PERMUTATIONS_A_SHARD] for shard, at in starts}

    def _permutations(self, target: str) -> Permutations | None:
        shards = [msgspec.json.decode(path.read_bytes(), type=Permutations) for path in self.permutation_shards(target)]
        scores = [score for shard in shards for score in shard.scores]
        return shards[0]._replace(scores=scores) if scores else None

    def _read_agreement(self, target: str) -> Agreement | None:
        if target in self.experiment.unrated_targets:
            return None
        tables, tested = self.experiment.corpus.tables(), test_paths(self.experiment.folds)
        return raters_agreement(self.experiment.labels_in(tables)[target], tables["utt2spk"], tested)

    def _pooled(self, target: str, system: str, folds: list[Fold]) -> Result:
        repeats = [list(own) for _, own in groupby(folds, key=lambda fold: fold.repeat)]
        kind = folds[0].train.kind(target)
        return Result(
            target=target,
            system=system,
            repeats=[Pool(kind, [self.answers(target, system, fold) for fold in own], self.options) for own in repeats],
            folds=[Tested(fold.name, fold.task, len(fold.test.utterances), self.site_of(fold)) for fold in repeats[0]],
            summaries=[SystemFiles(self.experiment.systems(target, fold), system).summary() for fold in repeats[0]],
        )

    def _degraded(self, pooled: Result, folds: list[Fold]) -> dict[str, UnderDegradation]:
        repeats = [
            [
                SystemFiles(self.experiment.systems(pooled.target, fold), pooled.system).degraded_answers()
                for fold in own
            ]
            for _, own in groupby(folds, key=lambda fold: fold.repeat)
        ]
        found = {}
        for kind in DEGRADATIONS:
            kept = sum(kind in (each.degradations or ()) for each in pooled.summaries) / len(pooled.summaries)
            answers = [[fold[kind] for fold in repeat] for repeat in repeats]
            if score := under_degradation(cast(list[Pool], pooled.repeats), answers, kept):
                found[str(kind)] = score
        return found

    def result(self, target: str, system: str, folds: list[Fold]) -> Result:
        pooled, sites = self._pooled(target, system, folds), groupby(folds, key=self.site_of)
        return replace(
            pooled,
            degraded=self._degraded(pooled, folds) if system == FUSION + GLOBAL else {},
            held_out_column=self.held_out_column,
            by_site={site: self._pooled(target, system, list(own)) for site, own in sites if site},
            agreement=self._agreement(target) if self.experiment.settings[TargetOptions].raters else None,
            permutations=self._permutations(target) if system == FUSION else None,
        )


def collect_results(experiment: Experiment) -> list[Result]:
    """A system that serves in some tasks only is scored on those."""
    folds_of, collector = defaultdict(list), Collector(experiment)
    for fold in experiment.folds:
        for system in system_names(experiment, fold):
            folds_of[system].append(fold)
    return [collector.result(target, *each) for target in experiment.targets for each in folds_of.items()]


def test_paths(folds: Iterable[Fold]) -> dict[str, str]:
    return {key: source.location for fold in folds for key, source in fold.test.sources().items()}
