#!/usr/bin/env python3
"""Train a phone recogniser for --tempo-recognizer: a frame DNN on FBANK, and a phone bigram.

<labelled> needs wav.scp and utt2spk. Its utterances that <phones> does not cover are listed in
<recognizer>/unlabelled and not used. The DNN's defaults here are those of conf/recognizer.conf.
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import DataDir, number_by_appearance
from paraling.corpus.splits import speaker_groups
from paraling.errors import UserError
from paraling.features.dnn_options import DnnOptions
from paraling.features.tempo.alignments import Alignments, LabelOptions, alignment_files
from paraling.formats.state import save_state
from paraling.formats.tables import read_lines, write_lines
from paraling_cli.conf import ROOT
from paraling_cli.options import Seed
from paraling_cli.shards import audio_files, clips_of
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task

HELD_OUT_GROUPS = 5


def train(step: Step, data: DataDir, out: Path) -> None:
    from paraling.features.tempo.recognizer import input_frames, train_recognizer

    alignments, everything = Alignments(step.args.phones, step.settings[LabelOptions]), clips_of(data.tables())
    clips = [clip for clip in everything if clip in alignments]
    speakers = number_by_appearance(data.column("utt2spk", [clip.key for clip in clips]))
    if len(set(speakers)) < 2:
        raise UserError(f"{step.args.phones} must label two or more speakers of {data.path}.")
    rng = np.random.default_rng(step.settings[Seed].seed)
    held_out = speaker_groups(speakers, np.zeros_like(speakers), HELD_OUT_GROUPS, rng) == 0
    audio = (clip.source.decode() for clip in clips)
    frames, checksums = zip(*((input_frames(each.samples), each.checksum) for each in audio), strict=True)
    state = train_recognizer(list(frames), list(map(alignments, clips)), held_out, step.settings[DnnOptions], rng)
    save_state(out / "recognizer.npz", state | {"checksums": np.array(checksums)})
    write_lines(out / "unlabelled", (clip.key for clip in everything if clip not in alignments))


def main(step: Step) -> None:
    data, folder = DataDir(step.args.labelled), step.args.recognizer
    inputs: list[Path | str] = [
        *data.audio_files(),
        data.path / "utt2spk",
        *alignment_files(step.args.phones),
        *audio_files(clips_of(data.tables())),
    ]
    options = [step.settings[group] for group in (LabelOptions, DnnOptions, Seed)]
    step.run("phone recogniser", [Task(folder, "train", partial(train, step, data), inputs, options)])
    if unlabelled := read_lines(folder / "unlabelled"):
        step.say(f"  not used, for want of labels: {len(unlabelled)} utterance(s), listed in {folder / 'unlabelled'}")


if __name__ == "__main__":
    run_step(
        main,
        __doc__,
        "labelled phones recognizer",
        [LabelOptions, DnnOptions, Seed],
        ROOT / "conf/recognizer.conf",
    )
