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
from paraling.classifiers.system import train_system
from paraling.corpus.data_dir import number_by_appearance
from paraling.features.base import FittedStream
from paraling.formats.archive import Archive
from paraling.formats.state import flatten, save_state
from paraling.formats.tables import read_lines, write_lines
from paraling.speakers.options import StandardizeOptions
from paraling_cli.layout import GLOBAL, STREAM_GROUPS, Fold, Layout, needs_speakers
from paraling_cli.options import Seed
from paraling_cli.step import Step, run_step
from paraling_cli.systems import Summary, SystemFiles
from paraling_cli.tasks import Task

SPEAKER_FILES = ("utt2spk", "train_utt2spk", "source")


def train_stream(layout: Layout, name: str, target: str, fold: Fold, out: Path) -> None:
    settings, found = layout.step.settings, layout.speakers(fold)
    standardize = settings[StandardizeOptions]
    blind = needs_speakers(settings)
    everyone, test_ids = fold.train.training_set(target), fold.test.utterances
    test_speakers = number_by_appearance(found.column("utt2spk", test_ids)) if blind else None
    systems, validations, tests, cv_ids = {}, [], [], []
    for part in layout.parts(layout.streams[name]):
        archives = {size: Archive(scp) for size, scp in layout.vectors(name, target, fold, part).items()}
        present = archives[min(archives)]
        train = everyone.subset(np.array([not part or utterance in present for utterance in everyone.utterances]))
        system, validation = train_system(
            ((size, archive.stack(train.utterances)) for size, archive in archives.items()),
            train,
            number_by_appearance(found.column("train_utt2spk", train.utterances)) if blind else train.speakers,
            standardize,
            settings[SvmOptions],
            settings[Seed].seed,
        )
        vectors = archives[system.size].stack(test_ids)
        tests.append((system.posteriors(vectors), system.posteriors(vectors, test_speakers)))
        cv_ids += np.array(train.utterances)[validation.scored].tolist()
        systems[part or "all"] = system
        validations.append(validation)

    label_of = dict(zip(everyone.utterances, everyone.labels, strict=True))
    truth = np.array([label_of[utterance] for utterance in cv_ids])
    test_alone, test = np.mean(tests, axis=0)
    cv_alone, cv = (np.concatenate([getattr(each, kind) for each in validations]) for kind in ("alone", "posteriors"))
    by_speaker = any(system.by_speaker for system in systems.values())
    alone = Summary(uar(truth, cv_alone), chosen=[each.chosen[0] for each in validations])
    summary = Summary(
        uar(truth, cv),
        read_lines(found.path / "source")[0] if by_speaker else "none",
        [each.chosen[-1] for each in validations],
        [point for each in validations for point in each.tried],
    )
    SystemFiles(out, name + GLOBAL).write((test_ids, test_alone), (cv_ids, cv_alone), alone)
    SystemFiles(out, name).write((test_ids, test), (cv_ids, cv), summary)
    save_state(out / f"{name}.npz", flatten(systems))
    write_lines(out / f"{name}.classes", everyone.classes)


def main(step: Step) -> None:
    layout = Layout(step)
    options = [step.settings[group] for group in (StandardizeOptions, SvmOptions, Seed)]
    tasks = []
    for target, fold in layout.runs():
        inputs = [*fold.train.training_files(target), *fold.test.files()]
        if needs_speakers(step.settings):
            inputs += [layout.speakers(fold).path / name for name in SPEAKER_FILES]
        for name, stream in layout.streams.items():
            scps = [scp for part in layout.parts(stream) for scp in layout.vectors(name, target, fold, part).values()]
            vectors = [file for scp in scps for file in step.archive_files(scp)]
            make = partial(train_stream, layout, name, target, fold)
            sizes = [stream.options] if isinstance(stream, FittedStream) else []
            folder = layout.systems(target, fold)
            tasks.append(Task(folder, name, make, inputs + vectors, options + sizes, weight=1 + len(scps)))
    step.run("SVMs", tasks)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [StandardizeOptions, SvmOptions, Seed, *STREAM_GROUPS])
