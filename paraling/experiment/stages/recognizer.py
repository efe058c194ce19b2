"""A phone recogniser for the `tempo` stream, from the user's own phone labels. No recipe has this step."""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import DataDir, number_by_appearance
from paraling.corpus.splits import speaker_groups
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.errors import UserError
from paraling.experiment.layout import Experiment
from paraling.experiment.options import Seed
from paraling.experiment.shards import audio_files, clips_of
from paraling.experiment.step import Step
from paraling.formats.state import save_state
from paraling.formats.tables import read_lines, write_lines
from paraling.networks.dnn_options import DnnOptions
from paraling.settings import Settings
from paraling.streams.tempo.alignments import Alignments, LabelOptions, alignment_files

HELD_OUT_GROUPS = 5


def _train(settings: Settings, data: DataDir, phones: Path, out: Path) -> None:
    from paraling.streams.tempo.recognizer import input_frames, train_recognizer

    alignments, everything = Alignments(phones, settings[LabelOptions]), clips_of(data.tables())
    clips = [clip for clip in everything if clip in alignments]
    speakers = number_by_appearance(data.column("utt2spk", [clip.key for clip in clips]))
    if len(set(speakers)) < 2:
        raise UserError(f"{phones} must label two or more speakers of {data.path}.")
    rng = np.random.default_rng(settings[Seed].seed)
    held_out = speaker_groups(speakers, np.zeros_like(speakers), HELD_OUT_GROUPS, rng) == 0
    audio = (clip.source.decode() for clip in clips)
    frames, checksums = zip(*((input_frames(each.samples), each.checksum) for each in audio), strict=True)
    state = train_recognizer(list(frames), list(map(alignments, clips)), held_out, settings[DnnOptions], rng)
    save_state(out / "recognizer.npz", state | {"checksums": np.array(checksums)})
    write_lines(out / "unlabelled", (clip.key for clip in everything if clip not in alignments))


def train_phone_recognizer(
    experiment: Experiment, runner: Runner, labelled: Path, phones: Path, recognizer: Path
) -> None:
    data, folder, settings = DataDir(labelled), recognizer, experiment.settings
    inputs: list[Path | str] = [
        *data.audio_files(),
        data.path / "utt2spk",
        *alignment_files(phones),
        *audio_files(clips_of(data.tables())),
    ]
    options = [settings[group] for group in (LabelOptions, DnnOptions, Seed)]
    runner.run("phone recogniser", [Task(folder, "train", partial(_train, settings, data, phones), inputs, options)])
    if unlabelled := read_lines(folder / "unlabelled"):
        runner.say(f"  not used, for want of labels: {len(unlabelled)} utterance(s), listed in {folder / 'unlabelled'}")


TRAIN_PHONE_RECOGNIZER = Step(
    "train_phone_recognizer", train_phone_recognizer, "labelled phones recognizer", [LabelOptions, DnnOptions, Seed]
)
