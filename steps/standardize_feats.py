#!/usr/bin/env python3
"""Write each stream's vectors as the SVM sees them, for inspection or for a classifier of your own.

Writes global.scp and speaker.scp to <exp>/<target>/<fold>/standardized/<stream>/. Statistics come from the
training set, and test speakers from cluster_speakers.py. Recipes skip this step: train_svm.py does it in memory.
"""

from functools import partial
from pathlib import Path

from paraling.corpus.data_dir import DataDir, number_by_appearance
from paraling.formats.archive import Archive, write_archive
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.standardize import Standardizer
from paraling_cli.layout import STREAM_GROUPS, Fold, Layout
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task
from paraling_cli.voices import read_voices, voice_files


def standardize(scp: Path, fold: Fold, found: DataDir, options: StandardizeOptions, out: Path) -> None:
    archive = Archive(scp)
    train = [utterance for utterance in fold.train.utterances if utterance in archive]
    utterances = train + fold.test.utterances
    voices = read_voices(found, fold.test.utterances)
    names = [("train", name) for name in fold.train.column("utt2spk", train)]
    names += [("test", name) for name in voices.speakers]
    vectors, speakers = archive.stack(utterances), number_by_appearance(names)
    scaler = Standardizer.fit(vectors[: len(train)], speakers[: len(train)], options)
    write_archive(out / "global.scp", zip(utterances, scaler.globally(vectors), strict=True))
    if voices.conditions:
        vectors[len(train) :] = scaler.adapted(vectors[len(train) :], voices.conditions)
    write_archive(out / "speaker.scp", zip(utterances, scaler.by_speaker(vectors, speakers), strict=True))


def main(step: Step) -> None:
    layout, options = Layout(step), step.settings[StandardizeOptions]
    tasks = [
        Task(
            layout.exp / target / fold.name / "standardized" / name / part / str(size or ""),
            "standardize",
            partial(standardize, scp, fold, layout.speakers(fold), options),
            [
                *fold.train.files("utt2spk"),
                *fold.test.files(),
                *voice_files(layout.speakers(fold)),
                *step.archive_files(scp),
            ],
            [options],
        )
        for target, fold in layout.runs()
        for name, stream in layout.streams_in(fold).items()
        for part in layout.parts(stream)
        for size, scp in layout.vectors(name, target, fold, part).items()
    ]
    step.run("standardised vectors", tasks)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [StandardizeOptions, *STREAM_GROUPS])
