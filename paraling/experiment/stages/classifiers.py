"""Stage 7: each stream's classifier, and its answers for the test set and for held-out training speakers."""

import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import DataDir, TrainingSet, number_by_appearance
from paraling.engine.digests import digest_of
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.evaluation.summary import Summary
from paraling.experiment.groups import STREAM_GROUPS
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.options import Seed
from paraling.experiment.step import Step, archive_files
from paraling.experiment.system_files import SystemFiles, degraded_key
from paraling.experiment.variants import kinds_of_copies
from paraling.experiment.voice_files import read_voices, voice_files
from paraling.formats.archive import Archive, write_archive
from paraling.formats.tables import read_lines, write_lines
from paraling.frames.copies import AugmentOptions
from paraling.learners.robust import Copies
from paraling.learners.svm import SvmOptions
from paraling.model.classifier import MemberData, StreamClassifier
from paraling.model.store import GLOBAL
from paraling.speakers.options import StandardizeOptions
from paraling.streams.base import Member, Stream
from paraling.types import Floats


def _versions(experiment: Experiment, stream: Stream, target: str, fold: Fold) -> list[list[Member]]:
    """Its members for the originals, and then for each degraded copy."""
    return [stream.members(experiment.places(target, fold).of_copy(copy)) for copy in (0, *experiment.copies)]


def _copies(experiment: Experiment, copied: Sequence[Member], data: DataDir, keys: list[str], size: int) -> Copies:
    vectors = np.concatenate([Archive(member.vectors[size]).stack(keys) for member in copied])
    originals = np.tile(np.arange(len(keys)), len(copied))
    return Copies(vectors, originals, kinds_of_copies(experiment, data, keys).ravel())


def _member_data(
    experiment: Experiment, versions: Sequence[Member], fold: Fold, everyone: TrainingSet, found: DataDir | None
) -> MemberData:
    member, *copied = versions
    archives = {size: Archive(scp) for size, scp in member.vectors.items()}
    train = everyone.among(archives[min(archives)]) if member.is_partial else everyone
    return MemberData(
        train,
        ((size, archive.stack(train.utterances)) for size, archive in archives.items()),
        number_by_appearance(found.column("train_utt2spk", train.utterances)) if found else None,
        partial(_copies, experiment, copied, fold.train, train.utterances) if copied else None,
    )


def _degraded_answers(
    experiment: Experiment, classifier: StreamClassifier, members: Mapping[str, Sequence[Member]], test: DataDir
) -> dict[str, Floats]:
    copies = {
        name: _copies(experiment, copied, test, test.utterances, classifier.size)
        for name, (_, *copied) in members.items()
    }
    answers = classifier.judge({name: each.rows for name, each in copies.items()}).answers
    first = next(iter(copies.values()))
    keys = (degraded_key(kind, test.utterances[row]) for kind, row in zip(first.kinds, first.originals, strict=True))
    return dict(zip(keys, answers, strict=True))


def _train_stream(experiment: Experiment, stream: Stream, target: str, fold: Fold, out: Path) -> None:
    settings, found = experiment.settings, experiment.speakers(fold)
    everyone, test_ids = fold.train.training_set(target), fold.test.utterances
    members = {own[0].name: own for own in zip(*_versions(experiment, stream, target, fold), strict=True)}
    voices, source = None, "none"
    if experiment.needs_speakers:
        voices, source = read_voices(found, test_ids), read_lines(found.path / "source")[0]
    classifier, held_out = StreamClassifier.fit(
        everyone,
        {
            name: _member_data(experiment, versions, fold, everyone, found if source == "cluster" else None)
            for name, versions in members.items()
        },
        settings[StandardizeOptions],
        settings[SvmOptions],
        settings[Seed].seed,
        stream.leanings(len(everyone.target.bands)),
        stream.is_tallied,
    )
    vectors = {name: Archive(own[0].vectors[classifier.size]).stack(test_ids) for name, own in members.items()}
    alone, test = classifier.judge(vectors), classifier.judge(vectors, voices)

    train, validations = held_out.train, held_out.validations
    by_speaker, by_conditions = (
        float(each.sum()) / max(len(test_ids), 1) for each in (test.by_speaker, test.by_conditions)
    )
    summary = Summary(
        cv_score=train.target.score(train.labels, held_out.by_speaker),
        metric=train.target.metric,
        test_speakers=source if by_speaker or by_conditions else "none",
        chosen=[each.chosen[-1] for each in validations],
        tried=[point for each in validations for point in each.tried],
        by_speaker=by_speaker,
        by_conditions=by_conditions,
    )
    SystemFiles(out, stream.name).write((test_ids, test.answers), (train.utterances, held_out.by_speaker), summary)
    cv_score = train.target.score(train.labels, held_out.alone)
    summary = Summary(cv_score, train.target.metric, chosen=[each.chosen[0] for each in validations])
    files = SystemFiles(out, stream.name + GLOBAL)
    if experiment.copies:
        summary.degradations = sorted({kind for each in validations for kind in each.degradations})
        write_archive(files.degraded, _degraded_answers(experiment, classifier, members, fold.test).items())
    files.write((test_ids, alone.answers), (train.utterances, held_out.alone), summary)
    classifier.save(out / f"{stream.name}.npz")
    write_lines(out / f"{stream.name}.classes", everyone.target.outputs)


def train_classifiers(experiment: Experiment, runner: Runner) -> None:
    options = [experiment.settings[group] for group in (StandardizeOptions, SvmOptions, Seed, AugmentOptions)]
    tasks, files_of_vectors = [], cache(partial(archive_files, runner))
    for target, fold in experiment.runs():
        inputs = [*fold.train.training_files(target), *fold.test.files()]
        if experiment.needs_speakers:
            found = experiment.speakers(fold)
            inputs += [*voice_files(found), found.path / "train_utt2spk", found.path / "source"]
        for name, stream in experiment.fused_in(fold).items():
            members = chain.from_iterable(_versions(experiment, stream, target, fold))
            scps = [scp for member in members for scp in member.vectors.values()]
            tasks.append(
                Task(
                    experiment.systems(target, fold),
                    name,
                    partial(_train_stream, experiment, stream, target, fold),
                    inputs + [file for scp in scps for file in files_of_vectors(scp)],
                    [*options, stream.options] if stream.sizes() else options,
                    weight=1 + len(scps),
                    code=[stream],
                    team=digest_of([fold.name, list(map(os.fsencode, scps))]),  # targets share its Gram matrix
                )
            )
    runner.run("SVMs", tasks)


TRAIN_SVM = Step(
    "train_svm", train_classifiers, "data feats exp", [StandardizeOptions, SvmOptions, Seed, *STREAM_GROUPS]
)
