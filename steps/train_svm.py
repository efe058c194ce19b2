#!/usr/bin/env python3
"""Train an SVM for each stream, choosing C, the size and the standardisation by speaker-wise cross-validation.

Writes the systems <stream> and <stream>-global to <exp>/<target>/<fold>/systems/: posteriors of the test set
(.test.scp) and of held-out training utterances (.cv.scp), what was chosen (.json), and the model (.npz).
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.classifiers.criteria import uar
from paraling.classifiers.svm import SvmOptions
from paraling.classifiers.system import Judgement, train_system
from paraling.corpus.data_dir import number_by_appearance
from paraling.features.base import FittedStream
from paraling.features.moments import group_means
from paraling.formats.archive import Archive
from paraling.formats.state import flatten, save_state
from paraling.formats.tables import read_lines, write_lines
from paraling.speakers.options import StandardizeOptions
from paraling.types import Floats
from paraling_cli.layout import GLOBAL, STREAM_GROUPS, Fold, Layout, needs_speakers
from paraling_cli.options import Seed
from paraling_cli.step import Step, run_step
from paraling_cli.systems import Summary, SystemFiles
from paraling_cli.tasks import Task
from paraling_cli.voices import read_voices, voice_files


def mean_by_utterance(keys: list[str], rows: Floats) -> Floats:
    """In order of first appearance. Each half's SVM holds out the whole development set."""
    return group_means(rows, number_by_appearance(keys))


def train_stream(layout: Layout, name: str, target: str, fold: Fold, out: Path) -> None:
    settings, found = layout.step.settings, layout.speakers(fold)
    everyone, test_ids = fold.train.training_set(target), fold.test.utterances
    voices, source = None, "none"
    if needs_speakers(settings):
        voices, source = read_voices(found, test_ids), read_lines(found.path / "source")[0]
    systems, validations, tests_alone, tests, held_out = {}, [], [], [], []
    for part in layout.parts(layout.streams[name]):
        archives = {size: Archive(scp) for size, scp in layout.vectors(name, target, fold, part).items()}
        present = archives[min(archives)]
        train = everyone.subset(np.array([not part or utterance in present for utterance in everyone.utterances]))
        system, validation = train_system(
            ((size, archive.stack(train.utterances)) for size, archive in archives.items()),
            train,
            number_by_appearance(found.column("train_utt2spk", train.utterances)) if source == "cluster" else None,
            settings[StandardizeOptions],
            settings[SvmOptions],
            settings[Seed].seed,
            layout.streams[name].leanings(len(train.classes)),
        )
        vectors = archives[system.size].stack(test_ids)
        tests_alone.append(system.judge(vectors).posteriors)
        tests.append(system.judge(vectors, voices))
        held_out += np.array(train.utterances)[validation.scored].tolist()
        systems[part or "all"] = system
        validations.append(validation)

    label_of, cv_ids = dict(zip(everyone.utterances, everyone.labels, strict=True)), list(dict.fromkeys(held_out))
    truth = np.array([label_of[utterance] for utterance in cv_ids])
    cv_alone = mean_by_utterance(held_out, np.concatenate([each.alone for each in validations]))
    cv = mean_by_utterance(held_out, np.concatenate([each.posteriors for each in validations]))
    test = Judgement.mean(tests)
    by_speaker, by_conditions = (
        float(each.sum()) / max(len(test_ids), 1) for each in (test.by_speaker, test.by_conditions)
    )
    summary = Summary(
        cv_uar=uar(truth, cv),
        test_speakers=source if by_speaker or by_conditions else "none",
        chosen=[each.chosen[-1] for each in validations],
        tried=[point for each in validations for point in each.tried],
        by_speaker=by_speaker,
        by_conditions=by_conditions,
    )
    alone = Summary(uar(truth, cv_alone), chosen=[each.chosen[0] for each in validations])
    SystemFiles(out, name + GLOBAL).write((test_ids, np.mean(tests_alone, axis=0)), (cv_ids, cv_alone), alone)
    SystemFiles(out, name).write((test_ids, test.posteriors), (cv_ids, cv), summary)
    save_state(out / f"{name}.npz", flatten(systems))
    write_lines(out / f"{name}.classes", everyone.classes)


def main(step: Step) -> None:
    layout = Layout(step)
    options = [step.settings[group] for group in (StandardizeOptions, SvmOptions, Seed)]
    tasks = []
    for target, fold in layout.runs():
        inputs = [*fold.train.training_files(target), *fold.test.files()]
        if needs_speakers(step.settings):
            found = layout.speakers(fold)
            inputs += [*voice_files(found), found.path / "train_utt2spk", found.path / "source"]
        for name, stream in layout.streams_in(fold).items():
            scps = [scp for part in layout.parts(stream) for scp in layout.vectors(name, target, fold, part).values()]
            vectors = [file for scp in scps for file in step.archive_files(scp)]
            make = partial(train_stream, layout, name, target, fold)
            sizes = [stream.options] if isinstance(stream, FittedStream) else []
            folder = layout.systems(target, fold)
            tasks.append(Task(folder, name, make, inputs + vectors, options + sizes, weight=1 + len(scps)))
    step.run("SVMs", tasks)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [StandardizeOptions, SvmOptions, Seed, *STREAM_GROUPS])
