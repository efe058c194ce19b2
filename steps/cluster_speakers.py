#!/usr/bin/env python3
"""Find the speakers of each test set, and write <exp>/speakers/<fold>/utt2spk.

Beside it, utt2conditions groups the speakers who were recorded unlike the training set, and train_utt2spk has the
training speakers as the same blind method finds them, a few at a time. Does nothing with --standardize global.
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.formats.archive import Archive
from paraling.formats.state import flatten, save_state
from paraling.formats.tables import write_lines, write_table
from paraling.speakers.conditions import ConditionFinder
from paraling.speakers.finder import fit_finder, merge_clusterings, rehearsal_groups
from paraling.speakers.glr import cluster_by_glr, expected_speakers
from paraling.speakers.options import ClusterOptions, StandardizeOptions
from paraling.speakers.voices import find_voices, named_voices
from paraling.speakers.whitening import Rehearsal
from paraling.types import Bools, Ints
from paraling_cli.layout import STREAM_GROUPS, Fold, Layout, needs_speakers, needs_views
from paraling_cli.options import Seed
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task
from paraling_cli.voices import speaker_table, write_voices


def by_glr(mfcc: Archive, fold: Fold, groups: list[Bools], count: int | None) -> tuple[Ints, Ints]:
    """The clusters of the training groups, and of the test set."""
    speakers, ids = fold.train.speakers(), np.array(fold.train.utterances)

    def glr(utterances: list[str], count: int | None) -> Ints:
        return cluster_by_glr(mfcc.select(utterances), count or expected_speakers(len(utterances), speakers))

    found = [glr(ids[group].tolist(), count and len(set(speakers[group]))) for group in groups]
    return merge_clusterings(found, groups), glr(fold.test.utterances, count)


def sort_speakers(layout: Layout, fold: Fold, scps: dict[str, Path], out: Path) -> None:
    settings = layout.step.settings
    options, speakers = settings[ClusterOptions], fold.train.speakers()
    groups = rehearsal_groups(speakers, np.random.default_rng(settings[Seed].seed))
    count = None if options.num_test_speakers == "auto" else options.num_test_speakers
    rehearsal = Rehearsal.of(
        {name: Archive(scp).stack(fold.train.utterances) for name, scp in scps.items()}, speakers, groups
    )
    views = {name: Archive(scp).stack(fold.test.utterances) for name, scp in scps.items()}
    conditions = ConditionFinder.fit(rehearsal) if settings[StandardizeOptions].speaker_shrinkage else None
    if conditions:
        save_state(out / "conditions.npz", flatten(conditions))
    if options.test_speakers == "known":
        train, voices = speakers, named_voices(views, fold.test.speakers(), conditions)
    elif options.cluster_method == "glr":
        train, test = by_glr(Archive(layout.features("mfcc")), fold, groups, count)
        voices = named_voices(views, test, conditions)
    else:
        finder, train = fit_finder(rehearsal, told_count=count is not None)
        voices = find_voices(views, finder, conditions, count)
        save_state(out / "finder.npz", flatten(finder))
    write_table(out / "train_utt2spk", speaker_table(fold.train.utterances, train))
    write_voices(out, fold.test.utterances, voices)
    write_lines(out / "source", [options.test_speakers])


def main(step: Step) -> None:
    if not needs_speakers(step.settings):
        return
    layout, options = Layout(step), step.settings[ClusterOptions]
    known, views = options.test_speakers == "known", {}
    if needs_views(step.settings):
        views = {"voice": layout.features("voice")}
        views |= {name: layout.features(name, stream.voice) for name, stream in layout.streams.items() if stream.voice}
    frames = [layout.features("mfcc")] if options.cluster_method == "glr" and not known else []
    features = [file for scp in (*views.values(), *frames) for file in step.archive_files(scp)]
    tasks = [
        Task(
            layout.speakers(fold).path,
            "speakers",
            partial(sort_speakers, layout, fold, views),
            [*fold.train.files("utt2spk"), *fold.test.files(*["utt2spk"] * known), *features],
            [options, step.settings[Seed], step.settings[StandardizeOptions]],
            unused=["standardize", "standardize_clip"],
        )
        for fold in layout.folds
    ]
    step.run("test speakers", tasks)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [ClusterOptions, StandardizeOptions, Seed, *STREAM_GROUPS])
