"""Each stream's vectors as the SVM sees them. No recipe has this step."""

from functools import partial
from pathlib import Path

from paraling.corpus.data_dir import DataDir, number_by_appearance
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.experiment.groups import STREAM_GROUPS
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.step import Step, archive_files
from paraling.experiment.voice_files import read_voices, voice_files
from paraling.formats.archive import Archive, write_archive
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.standardize import Standardizer
from paraling.streams.base import WHOLE


def _standardize(scp: Path, fold: Fold, found: DataDir, options: StandardizeOptions, out: Path) -> None:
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


def write_standardized(experiment: Experiment, runner: Runner) -> None:
    options, tasks = experiment.settings[StandardizeOptions], []
    for target, fold in experiment.runs():
        found, places = experiment.speakers(fold), experiment.places(target, fold)
        inputs = [*fold.train.files("utt2spk"), *fold.test.files(), *voice_files(found)]
        tasks += [
            Task(
                places.own / "standardized" / name / member.name.removeprefix(WHOLE) / str(size or ""),
                "standardize",
                partial(_standardize, scp, fold, found, options),
                inputs + archive_files(runner, scp),
                [options],
            )
            for name, stream in experiment.fused_in(fold).items()
            for member in stream.members(places)
            for size, scp in member.vectors.items()
        ]
    runner.run("standardised vectors", tasks)


STANDARDIZE_FEATS = Step(
    "standardize_feats", write_standardized, "data feats exp", [StandardizeOptions, *STREAM_GROUPS]
)
