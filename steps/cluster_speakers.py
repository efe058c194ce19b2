#!/usr/bin/env python3
"""Find the speakers of each test set, and write <exp>/speakers/<fold>/utt2spk.

Beside it, train_utt2spk has the training speakers as the same blind method finds them, a few at a time.
Does nothing with --standardize global.
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import number_by_appearance, write_spk2utt
from paraling.formats.archive import Archive
from paraling.formats.state import flatten, save_state
from paraling.formats.tables import write_lines, write_table
from paraling.speakers.finder import fit_finder, merge_clusterings, rehearsal_groups
from paraling.speakers.glr import cluster_by_glr, expected_speakers
from paraling.speakers.options import ClusterOptions, StandardizeOptions
from paraling.types import Ints
from paraling_cli.layout import STREAM_GROUPS, Fold, Layout, needs_speakers
from paraling_cli.options import Seed
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task


def write_speakers(out: Path, fold: Fold, train: Ints, test: Ints, source: str) -> None:
    tables = [
        {
            utterance: f"speaker{number + 1}"
            for utterance, number in zip(data.utterances, number_by_appearance(found), strict=True)
        }
        for data, found in ((fold.train, train), (fold.test, test))
    ]
    write_table(out / "train_utt2spk", tables[0])
    write_table(out / "utt2spk", tables[1])
    write_spk2utt(out, tables[1])
    write_lines(out / "source", [source])


def copy_known(fold: Fold, out: Path) -> None:
    write_speakers(out, fold, fold.train.speakers(), fold.test.speakers(), "known")


def cluster(fold: Fold, scps: dict[str, Path], options: ClusterOptions, seed: int, out: Path) -> None:
    archives = {name: Archive(scp) for name, scp in scps.items()}
    speakers = fold.train.speakers()
    groups = rehearsal_groups(speakers, np.random.default_rng(seed))
    count = None if options.num_test_speakers == "auto" else options.num_test_speakers
    if options.cluster_method == "glr":

        def glr(utterances: list[str], count: int | None) -> Ints:
            return cluster_by_glr(
                archives["mfcc"].select(utterances), count or expected_speakers(len(utterances), speakers)
            )

        ids = np.array(fold.train.utterances)
        train = merge_clusterings(
            [glr(ids[group].tolist(), count and len(set(speakers[group]))) for group in groups], groups
        )
        test = glr(fold.test.utterances, count)
    else:
        views = {name: archive.stack(fold.train.utterances) for name, archive in archives.items()}
        finder, train = fit_finder(views, speakers, groups, told_count=count is not None)
        test = finder.find({name: archives[name].stack(fold.test.utterances) for name in finder.whitenings}, count)
        save_state(out / "finder.npz", flatten(finder))
    write_speakers(out, fold, train, test, "cluster")


def main(step: Step) -> None:
    if not needs_speakers(step.settings):
        return
    layout, options, seed = Layout(step), step.settings[ClusterOptions], step.settings[Seed]
    scps = {"mfcc": layout.features("mfcc")}
    if options.cluster_method == "learned":
        scps = {"voice": layout.features("voice")}
        scps |= {name: layout.features(name, stream.voice) for name, stream in layout.streams.items() if stream.voice}
    known = options.test_speakers == "known"
    features = [] if known else [file for scp in scps.values() for file in step.archive_files(scp)]
    tasks = [
        Task(
            layout.speakers(fold).path,
            "speakers",
            partial(copy_known, fold) if known else partial(cluster, fold, scps, options, seed.seed),
            [*fold.train.files("utt2spk"), *fold.test.files(*["utt2spk"] * known), *features],
            [options, seed],
        )
        for fold in layout.folds
    ]
    step.run("test speakers", tasks, here=known)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [ClusterOptions, StandardizeOptions, Seed, *STREAM_GROUPS])
