"""The outer folds of a corpus, and the folds on all labelled data from which a model is exported."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from paraling.corpus.data_dir import Tables, in_audio_order, number_by_appearance
from paraling.corpus.hold_out import HoldOut, SharedSpeakers
from paraling.corpus.labels import Labels
from paraling.corpus.people import belongs_to_people
from paraling.corpus.splits import GroupCount, speaker_groups
from paraling.errors import UserError, some_of
from paraling.formats.cells import natural_order
from paraling.targets.base import UNLABELLED
from paraling.types import Bools, Ints, Options

FEW_PEOPLE, USUAL_REPEATS = 100, 5


class FoldOptions(Options, frozen=True):
    test_folds: GroupCount
    use_dev: bool
    repeats: Annotated[int, Meta(ge=1, le=100)] | Literal["auto"]
    hold_out: str
    shared_speakers: SharedSpeakers


@dataclass(frozen=True)
class Partition:
    """A fold's utterances."""

    train: list[str]
    test: list[str]
    task: str = ""
    repeat: int = 1
    held_out: str = ""  # the value that is tested, with --hold-out


def scored_split(tables: Tables) -> str | None:
    """The given split that serves as the test set: `test` or, failing that, `dev`."""
    splits = set(tables.get("utt2split", {}).values())
    if unknown := splits - {"train", "dev", "test"}:
        raise UserError(f"utt2split: {some_of(sorted(unknown))} is not train, dev or test.")
    return next((split for split in ("test", "dev") if split in splits), None)


def leading_target(labels: Mapping[str, Labels]) -> Labels:
    """The one by which speakers are grouped, whatever order the targets were given in."""
    return labels[min(labels)]


def people_of(tables: Tables, labels: Labels) -> int:
    """How many have it, if it is a target of persons; otherwise 0."""
    speakers = {key: tables["utt2spk"][key] for key, label in labels.table.items() if label != UNLABELLED}
    are_one_each = belongs_to_people(speakers.values(), map(labels.table.get, speakers))
    return len(set(speakers.values())) if are_one_each else 0


def _given_groups(tables: Tables, utterances: list[str], count: GroupCount) -> Ints | None:
    """Each utterance's fold, unless that is to be drawn."""
    speakers = [tables["utt2spk"][key] for key in utterances]
    if "spk2fold" in tables:
        if unplaced := sorted({name for name in speakers if not tables["spk2fold"].get(name, "").isdecimal()}):
            raise UserError(f"spk2fold gives no fold's number to {some_of(unplaced)}.")
        return np.array([int(tables["spk2fold"][name]) for name in speakers])
    if "utt2fold" in tables:
        names = sorted(set(tables["utt2fold"].values()), key=natural_order)
        return np.array([names.index(tables["utt2fold"][key]) for key in utterances])
    return np.unique(speakers, return_inverse=True)[1] if count == "speaker" else None


def _test_masks(
    tables: Tables, utterances: list[str], labels: Mapping[str, Labels], options: FoldOptions
) -> list[list[Bools]]:
    """By repeat."""
    split = scored_split(tables)
    given = None if split else _given_groups(tables, utterances, options.test_folds)
    speakers = number_by_appearance(tables["utt2spk"][key] for key in utterances)
    are_fixed = split or given is not None or int(options.test_folds) > speakers.max()
    if options.repeats == "auto":
        is_small = any(0 < people_of(tables, each) <= FEW_PEOPLE for each in labels.values())
        repeats = USUAL_REPEATS if is_small and not are_fixed else 1
    elif (repeats := options.repeats) > 1 and are_fixed:
        raise UserError(
            "--repeats: every repeat would be the same, as the folds are given or have one speaker each.\n"
            "To draw them, give a smaller --test-folds, and --split-column '' --fold-column ''."
        )
    if split:
        return [[np.array([tables["utt2split"][key] == split for key in utterances])]]
    strata = np.unique(leading_target(labels).strata(utterances), return_inverse=True)[1]
    # Not --seed: runs with different seeds are compared on the same folds.
    drawn = (speaker_groups(speakers, strata, options.test_folds, np.random.default_rng(n)) for n in range(repeats))
    return [[groups == group for group in np.unique(groups)] for groups in (drawn if given is None else [given])]


def _by_task(tables: Tables, fold: Partition) -> list[Partition]:
    if not (tasks := tables.get("utt2task")):
        return [fold]
    return [
        replace(
            fold,
            train=[key for key in fold.train if tasks[key] == task],
            test=[key for key in fold.test if tasks[key] == task],
            task=task,
        )
        for task in sorted({tasks[key] for key in fold.test or fold.train})
    ]


def hold_out_of(tables: Tables, options: FoldOptions) -> HoldOut | None:
    if options.shared_speakers != "auto" and not options.hold_out:
        raise UserError("--shared-speakers goes with --hold-out.")
    return HoldOut(tables, options.hold_out) if options.hold_out else None


def make_folds(tables: Tables, labels: Mapping[str, Labels], options: FoldOptions) -> list[Partition]:
    """From --hold-out, utt2split, spk2fold or utt2fold, or else balanced groups; then one for each task."""
    ids = np.array(in_audio_order(tables["utt2checksum"]))
    if hold_out := hold_out_of(tables, options):
        if options.repeats not in ("auto", 1):
            raise UserError("--repeats: every repeat would be the same, as --hold-out fixes the folds.")
        whole = (Partition(*hold_out.sides(value, ids.tolist()), held_out=value) for value in hold_out.values)
        return [fold for each in whole for fold in _by_task(tables, each)]
    return [
        fold
        for repeat, masks in enumerate(_test_masks(tables, ids.tolist(), labels, options), 1)
        for test in masks
        for fold in _by_task(tables, Partition(ids[~test].tolist(), ids[test].tolist(), repeat=repeat))
    ]


def final_folds(tables: Tables, labels: Mapping[str, Labels]) -> list[Partition]:
    labelled = [key for key in tables["utt2spk"] if any(each.table[key] != UNLABELLED for each in labels.values())]
    return _by_task(tables, Partition(labelled, []))
