"""Stage 9's start, if it is asked for: the scores with people's labels exchanged."""

from functools import cache, partial
from pathlib import Path

import msgspec

from paraling.engine.digests import digest_of
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.errors import UserError
from paraling.evaluation.permutation import FoldVectors, Permutations, Study, in_few_columns
from paraling.experiment.collecting import Collector, label_files
from paraling.experiment.groups import STREAM_GROUPS
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.options import PermutationOptions, Seed
from paraling.experiment.step import Step, archive_files
from paraling.formats.archive import Archive
from paraling.learners.fusion import FusionOptions
from paraling.learners.svm import SvmOptions
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.standardize import Standardizer
from paraling.streams.registry import linear_streams
from paraling.targets.options import DecisionOptions

GROUPS = StandardizeOptions, SvmOptions, FusionOptions, DecisionOptions, Seed


def _vectors(experiment: Experiment, target: str, fold: Fold) -> dict[str, Path]:
    """A stream that has sizes serves at the smallest, which is the safe one."""
    members = {
        name: stream.members(experiment.places(target, fold))[0]
        for name, stream in linear_streams(experiment.fused_in(fold)).items()
    }
    if not members:
        raise UserError(f"--permutations needs a stream without DNNs in the task {fold.task}.")
    return {name: member.vectors[min(member.vectors)] for name, member in members.items()}


def _fold_vectors(collector: Collector, target: str, fold: Fold) -> FoldVectors:
    (train, test), experiment = collector.sides(target, fold), collector.experiment
    known, streams = fold.train.training_set(target), []
    for archive in map(Archive, _vectors(experiment, target, fold).values()):
        vectors = archive.stack(train.utterances)
        scaler = Standardizer.fit(vectors, known.speakers, experiment.settings[StandardizeOptions])
        streams.append(in_few_columns(scaler.globally(vectors), scaler.globally(archive.stack(test.utterances))))
    return FoldVectors(fold.task, train, known.development, test, streams, collector.site_of(fold))


def _write_shard(experiment: Experiment, target: str, folds: list[Fold], numbers: range, name: str, out: Path) -> None:
    collector, settings = Collector(experiment), experiment.settings
    study = Study(
        kind=folds[0].train.kind(target),
        folds=[_fold_vectors(collector, target, fold) for fold in folds],
        svm=settings[SvmOptions],
        fusion=settings[FusionOptions],
        decision=settings[DecisionOptions],
        seed=settings[Seed].seed,
    )
    streams = list(dict.fromkeys(name for fold in folds for name in _vectors(experiment, target, fold)))
    is_scored = any(fold.test.labelled.labels for fold in study.folds)
    scores = list(map(study.score, numbers)) if is_scored else []
    metric = folds[0].train.training_set(target).target.metric
    (out / name).write_bytes(msgspec.json.encode(Permutations(streams, metric, scores)))


def permute_labels(experiment: Experiment, runner: Runner) -> None:
    collector, files_of_vectors, tasks = Collector(experiment), cache(partial(archive_files, runner)), []
    for target in experiment.targets if experiment.settings[PermutationOptions].permutations else ():
        folds = [fold for fold in experiment.folds if fold.repeat == 1]
        inputs = [file for fold in folds for file in label_files(fold, target)]
        scps = dict.fromkeys(scp for fold in folds for scp in _vectors(experiment, target, fold).values())
        inputs += [file for scp in scps for file in files_of_vectors(scp)]
        tasks += [
            Task(
                path.parent,
                path.stem,
                partial(_write_shard, experiment, target, folds, numbers, path.name),
                inputs,
                [experiment.settings[group] for group in GROUPS],
                details=digest_of(list(numbers)),
                unused=["prevalence"],
            )
            for path, numbers in collector.permutation_shards(target).items()
        ]
    runner.run("permutations", tasks)


PERMUTE_LABELS = Step("permute_labels", permute_labels, "data feats exp", [PermutationOptions, *GROUPS, *STREAM_GROUPS])
