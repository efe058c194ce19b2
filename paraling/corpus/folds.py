"""The outer folds of a corpus, and the folds on all labelled data from which a model is exported."""

from dataclasses import dataclass

import numpy as np

from paraling.corpus.data_dir import Tables, in_audio_order, number_by_appearance
from paraling.corpus.splits import GroupCount, speaker_groups
from paraling.errors import UserError, some_of
from paraling.formats.cells import natural_order
from paraling.targets.base import UNLABELLED
from paraling.types import Bools, Options


class FoldOptions(Options, frozen=True):
    test_folds: GroupCount
    use_dev: bool


@dataclass(frozen=True)
class Partition:
    """A fold's utterances."""

    train: list[str]
    test: list[str]
    task: str = ""


def scored_split(tables: Tables) -> str | None:
    """The given split that serves as the test set: `test` or, failing that, `dev`."""
    splits = set(tables.get("utt2split", {}).values())
    if unknown := splits - {"train", "dev", "test"}:
        raise UserError(f"utt2split: {some_of(sorted(unknown))} is not train, dev or test.")
    return next((split for split in ("test", "dev") if split in splits), None)


def leading_target(targets: tuple[str, ...]) -> str:
    """The one by which speakers are grouped, whatever order the targets were given in."""
    return min(targets)


def _test_masks(tables: Tables, utterances: list[str], target: str, count: GroupCount) -> list[Bools]:
    if split := scored_split(tables):
        return [np.array([tables["utt2split"][key] == split for key in utterances])]
    speakers = [tables["utt2spk"][key] for key in utterances]
    if "spk2fold" in tables:
        if unplaced := sorted({name for name in speakers if not tables["spk2fold"].get(name, "").isdecimal()}):
            raise UserError(f"spk2fold gives no fold's number to {some_of(unplaced)}.")
        groups = np.array([int(tables["spk2fold"][name]) for name in speakers])
    elif "utt2fold" in tables:
        names = sorted(set(tables["utt2fold"].values()), key=natural_order)
        groups = np.array([names.index(tables["utt2fold"][key]) for key in utterances])
    elif count == "speaker":
        groups = np.unique(speakers, return_inverse=True)[1]
    else:
        labels = np.unique([tables[f"utt2{target}"][key] for key in utterances], return_inverse=True)[1]
        # Not --seed: runs with different seeds are compared on the same folds.
        groups = speaker_groups(number_by_appearance(speakers), labels, count, np.random.default_rng(0))
    return [groups == group for group in np.unique(groups)]


def _by_task(tables: Tables, fold: Partition) -> list[Partition]:
    if not (tasks := tables.get("utt2task")):
        return [fold]
    return [
        Partition(
            [key for key in fold.train if tasks[key] == task], [key for key in fold.test if tasks[key] == task], task
        )
        for task in sorted({tasks[key] for key in fold.test or fold.train})
    ]


def make_folds(tables: Tables, targets: tuple[str, ...], options: FoldOptions) -> list[Partition]:
    """From utt2split, spk2fold or utt2fold, or else balanced groups; then one for each task."""
    ids = np.array(in_audio_order(tables["utt2checksum"]))
    masks = _test_masks(tables, ids.tolist(), leading_target(targets), options.test_folds)
    return [fold for test in masks for fold in _by_task(tables, Partition(ids[~test].tolist(), ids[test].tolist()))]


def final_folds(tables: Tables, targets: tuple[str, ...]) -> list[Partition]:
    labelled = [
        key for key in tables["utt2spk"] if all(tables[f"utt2{target}"][key] != UNLABELLED for target in targets)
    ]
    return _by_task(tables, Partition(labelled, []))
