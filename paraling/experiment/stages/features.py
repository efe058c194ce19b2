"""Stages 2 and 3: the features that need no fitting."""

import shutil
from functools import partial
from pathlib import Path

from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.errors import UserError, some_of
from paraling.experiment.extraction import check_supplied_features, extract
from paraling.experiment.groups import STREAM_GROUPS
from paraling.experiment.layout import Experiment
from paraling.experiment.options import StoreOptions
from paraling.experiment.step import Step, archive_files
from paraling.formats.archive import Archive, write_archive
from paraling.formats.tables import read_table
from paraling.frames.base import Extractor, FrameOptions
from paraling.frames.registry import FRAMES, frame_extractor
from paraling.speakers.options import ClusterOptions, StandardizeOptions
from paraling.streams.base import of_copy


def make_frames(experiment: Experiment, runner: Runner) -> None:
    wanted = experiment.needed_frames() | set(experiment.settings[FrameOptions].frames)
    copied = {kind for stream in experiment.streams.values() for kind in stream.frames()}
    extract(experiment, runner, "frames", {kind: frame_extractor(kind) for kind in FRAMES if kind in wanted}, copied)


def _copy(scp: Path, out: Path) -> None:
    write_archive(out / "feats.scp", Archive(scp).items())
    shutil.copy(scp.with_suffix(".columns"), out / "feats.columns")


def _refuse_seen_test_audio(data: Path, name: str, extractor: Extractor) -> None:
    seen = extractor.trained_on()
    for table in sorted(data.glob("fold*/test/utt2checksum")) if seen else []:
        if leaked := [key for key, checksum in read_table(table).items() if checksum in seen]:
            raise UserError(
                f"The model of `{name}` was trained on test utterances of {table.parent}: {some_of(leaked)}.\n"
                "Train it on other speakers."
            )


def make_vectors(experiment: Experiment, runner: Runner) -> None:
    check_supplied_features(experiment, runner)
    for stream in experiment.streams.values():
        for name, source in stream.by_products().items():
            scps = {
                of_copy(experiment.feats, copy) / name: experiment.features(source, copy)
                for copy in (0, *experiment.copies)
            }
            tasks = [Task(out, "gather", partial(_copy, scp), archive_files(runner, scp)) for out, scp in scps.items()]
            runner.run(name, tasks, here=True)
        for name, extractor in stream.extractors().items():
            _refuse_seen_test_audio(experiment.data, name, extractor)
        extract(experiment, runner, "vectors", stream.extractors(), copied=stream.extractors())


MAKE_FRAME_FEATS = Step(
    "make_frame_feats",
    make_frames,
    "data feats",
    [FrameOptions, StoreOptions, *STREAM_GROUPS, ClusterOptions, StandardizeOptions],
)
MAKE_UTTERANCE_FEATS = Step("make_utterance_feats", make_vectors, "data feats", [*STREAM_GROUPS, StoreOptions])
