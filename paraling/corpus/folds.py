"""The outer folds of a corpus, and the checks without which their score would be false."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from paraling.corpus.data_dir import DataDir
from paraling.corpus.splits import GroupCount, speaker_groups
from paraling.errors import UserError, some_of
from paraling.types import Options

UNLABELLED = "?"


class FoldOptions(Options, frozen=True):
    test_folds: GroupCount
    use_dev: bool


@dataclass(frozen=True)
class Fold:
    train: list[str]
    test: list[str]


def make_folds(corpus: DataDir, target: str, options: FoldOptions) -> list[Fold]:
    """From utt2split if there is one, or else from spk2fold, or else from balanced groups of speakers."""
    utterances = corpus.utterances
    speakers = corpus.column("utt2spk", utterances)
    if corpus.has("utt2split"):
        splits = corpus.column("utt2split", utterances)
        if unknown := set(splits) - {"train", "dev", "test"}:
            raise UserError(f"{corpus.path / 'utt2split'}: {some_of(sorted(unknown))} is not train, dev or test.")
        tests = [np.array(splits) == "test"]
    else:
        if corpus.has("spk2fold"):
            numbers = corpus.column("spk2fold", list(dict.fromkeys(speakers)))
            if not all(number.isdecimal() for number in numbers):
                raise UserError(f"{corpus.path / 'spk2fold'}: each speaker needs a fold's number.")
            groups = np.array(corpus.column("spk2fold", speakers), dtype=np.int64)
        elif options.test_folds == "speaker":
            groups = np.unique(speakers, return_inverse=True)[1]
        else:
            # Not --seed: runs with different seeds are compared on the same folds.
            everything = corpus.training_set(target)
            groups = speaker_groups(
                everything.speakers, everything.labels, options.test_folds, np.random.default_rng(0)
            )
        tests = [groups == group for group in np.unique(groups)]
    ids = np.array(utterances)
    return [Fold(ids[~test].tolist(), ids[test].tolist()) for test in tests]


def overlaps(first: dict[str, str], second: dict[str, str]) -> list[str]:
    """Values that two tables share, each with an utterance from either side."""
    example = {value: utterance for utterance, value in first.items()}
    shared = {value: utterance for utterance, value in second.items() if value in example}
    return [f"{example[value]} and {utterance}" for value, utterance in shared.items()]


def fold_problems(corpus: DataDir, folds: list[Fold], targets: tuple[str, ...]) -> list[str]:
    names = ["utt2spk", "utt2checksum", *(f"utt2{target}" for target in targets)]
    tables = {name: dict(zip(corpus.utterances, corpus.column(name, corpus.utterances), strict=True)) for name in names}
    splits = corpus.table("utt2split") if corpus.has("utt2split") else {}
    problems = []
    for number, fold in enumerate(folds, 1):
        train = {name: {key: table[key] for key in fold.train} for name, table in tables.items()}
        test = {name: {key: table[key] for key in fold.test} for name, table in tables.items()}
        found = []
        if not fold.test or len(set(train["utt2spk"].values())) < 2:
            found.append("it needs a test utterance and two training speakers or more")
        for name, what in ("utt2spk", "a speaker"), ("utt2checksum", "the same audio"):
            if shared := overlaps(train[name], test[name]):
                found.append(f"{what} is in both the training and the test set: {some_of(shared)}")
        by_split: dict[str | None, dict[str, str]] = defaultdict(dict)
        for utterance, speaker in train["utt2spk"].items():
            by_split[splits.get(utterance)][utterance] = speaker
        if shared := overlaps(by_split["train"], by_split["dev"]):
            found.append(f"a speaker is in both the training and the development set: {some_of(shared)}")
        for name in names[2:]:
            classes = set(train[name].values())
            if UNLABELLED in classes or len(classes) < 2:
                found.append(f"{name} must label every training utterance, with two classes or more in all")
            if unseen := set(test[name].values()) - classes - {UNLABELLED}:
                found.append(f"{name} has test classes that training lacks: {some_of(sorted(unseen))}")
        problems += [f"{corpus.path}, fold {number}: {problem}." for problem in found]
    return problems
