"""What would make a corpus's score false, and what its user should know before trusting it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
from msgspec import Struct

from paraling.corpus.data_dir import UNLABELLED, Tables
from paraling.corpus.folds import Fold, scored_split
from paraling.errors import Problem, some_of
from paraling.formats.audio import SAMPLE_RATE, AudioSource, checksum
from paraling.formats.sheets import column_key

MOST_CLASSES = 100
SILENT_PEAK, CLIPPED_SHARE, SHORT_SECONDS = 1e-3, 0.01, 0.3
TELLING = 0.5  # of the way from chance to a perfect UAR


class Measurement(Struct, array_like=True):
    seconds: float
    checksum: str
    rate: int
    peak: float
    clipped: float  # the share of samples at full scale


def measure(source: AudioSource) -> Measurement:
    samples, rate, _, clipped = source.decode()
    return Measurement(
        len(samples) / SAMPLE_RATE, checksum(samples), int(rate), float(np.abs(samples).max()), float(clipped)
    )


def _groups(keys: Iterable[str], value: Callable[[str], object]) -> list[list[str]]:
    groups = defaultdict(list)
    for key in keys:
        groups[value(key)].append(key)
    return list(groups.values())


def _spelt_alike(names: Iterable[str], key: Callable[[str], object]) -> list[str]:
    return [" and ".join(map(repr, group)) for group in _groups(sorted(set(names)), key) if len(group) > 1]


def _letters(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())


class Audit:
    def __init__(self, tables: Tables, audio: Mapping[str, Measurement], targets: tuple[str, ...]) -> None:
        self.tables, self.audio = tables, audio
        self.labels = {target: tables[f"utt2{target}"] for target in targets}
        self.speakers = tables["utt2spk"]
        # Files of digital silence are alike without being copies.
        self.sounding = {key: each.checksum for key, each in audio.items() if each.peak}
        self.copies = [group for group in _groups(self.sounding, self.sounding.get) if len(group) > 1]

    def where(self, key: str) -> str:
        return self.tables.get("utt2origin", {}).get(key, f"utterance {key}")

    def _shared(self, first: Iterable[str], second: Iterable[str], table: Mapping[str, str]) -> list[tuple[str, str]]:
        """For each value of `table` that is on both sides, an utterance from either."""
        example = {table[key]: key for key in sorted(first, reverse=True) if key in table}
        found = {table[key]: key for key in sorted(second, reverse=True) if table.get(key) in example}
        return [(example[value], found[value]) for value in sorted(found)]

    def label_problems(self) -> Iterator[Problem]:
        """Those that make it pointless to look at folds."""
        for target, labels in self.labels.items():
            classes = set(labels.values()) - {UNLABELLED}
            numbers = [name for name in classes if re.fullmatch(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", name)]
            fractional = any(not name.lstrip("+-").isdecimal() for name in numbers)
            if len(numbers) > max(0.9 * len(classes), 10 if fractional else 20) and len(numbers) > min(
                len(labels) / 10, 30
            ):
                fault = f"its {len(classes)} different numbers look like continuous values, and not classes"
                yield Problem(target, fault, "This toolkit classifies: cut the values into a few ranges first.")
            elif not 2 <= len(classes) <= MOST_CLASSES:
                yield Problem(target, f"it has {len(classes)} class(es), and needs 2 to {MOST_CLASSES}")

    def problems(self, folds: list[Fold]) -> Iterator[Problem]:
        for alike in _spelt_alike(self.speakers.values(), _letters):
            yield Problem("speakers", f"{alike} may be one person", "Spell each speaker one way, and unlike any other.")
        for target, labels in self.labels.items():
            for original, *others in self.copies:
                for key in others:
                    if len({labels[original], labels[key]} - {UNLABELLED}) > 1:
                        yield Problem(
                            self.where(key), f"the same audio as {self.where(original)}, with another {target}"
                        )
        splits = self.tables.get("utt2split", {})
        for fold in folds:
            development = [key for key in fold.train if splits.get(key) == "dev"]
            sides = [(fold.train, fold.test, "the test set"), (set(fold.train) - set(development), development, "dev")]
            for first, second, name in sides:
                for one, other in self._shared(first, second, self.speakers):
                    yield Problem(
                        self.where(other),
                        f"speaker {self.speakers[one]} is in {name}, and in training at {self.where(one)}",
                    )
                for one, other in self._shared(first, second, self.sounding):
                    yield Problem(
                        self.where(other), f"it is in {name}, and the same audio is in training at {self.where(one)}"
                    )
            if len({self.speakers[key] for key in fold.train}) < 2:
                yield Problem(
                    fold.task or "speakers", "too few: a fold needs two for training, and another for testing"
                )
            yield from self._class_problems(fold)

    def _class_problems(self, fold: Fold) -> Iterator[Problem]:
        for target, labels in self.labels.items():
            for key in sorted(key for key in fold.train if labels[key] == UNLABELLED):
                yield Problem(
                    self.where(key), f"it has no {target}", "Only rows whose split is `test` may be unlabelled."
                )
            classes = {labels[key] for key in fold.train} - {UNLABELLED}
            if fold.train and len(classes) < 2:
                yield Problem(fold.task or target, "a training set has fewer than two classes")
            for label, key in {labels[key]: key for key in sorted(fold.test, reverse=True)}.items():
                if label not in {*classes, UNLABELLED}:
                    twin = "".join(f", though it has {name!r}" for name in classes if _letters(name) == _letters(label))
                    yield Problem(self.where(key), f"when it is tested, training has no {target} {label!r}{twin}")

    def remarks(self) -> Iterator[str]:
        kinds: dict[str, Callable[[Measurement], bool]] = {
            "Silent": lambda each: each.peak < SILENT_PEAK,
            "Clipped": lambda each: each.clipped > CLIPPED_SHARE,
            f"Shorter than {SHORT_SECONDS} s": lambda each: each.seconds < SHORT_SECONDS,
        }
        for kind, test in kinds.items():
            if found := [self.where(key) for key in sorted(self.audio) if test(self.audio[key])]:
                yield f"{kind}: {some_of(found, 3, '; ')}."
        if pairs := [" and ".join(map(self.where, group)) for group in self.copies]:
            yield f"The same audio twice: {some_of(pairs, 3, '; ')}."
        if alike := _spelt_alike(
            self.speakers.values(), lambda name: re.sub(r"(?<!\d)0+(?=\d)", "", column_key(name) or name)
        ):
            yield f"Counted as different speakers: {some_of(alike, 3, '; ')}."
        if scored_split(self.tables) == "dev":
            yield "There is no test split, so dev is scored, and settings are chosen within train."
        for target, labels in self.labels.items():
            if alike := _spelt_alike(labels.values(), _letters):
                yield f"Classes of {target} that differ only in case or spacing: {some_of(alike, 3, '; ')}."
            yield from self._shortcuts(target, labels)

    def _shortcuts(self, target: str, labels: Mapping[str, str]) -> Iterator[str]:
        """Guesses each training label from the other utterances in its bin."""
        splits = self.tables.get("utt2split", {})
        keys = [key for key in sorted(labels) if splits.get(key) != "test"]
        _, truth, counts = np.unique([labels[key] for key in keys], return_inverse=True, return_counts=True)
        seconds = np.array([self.audio[key].seconds for key in keys])
        cues = {
            "duration": np.searchsorted(np.quantile(seconds, np.linspace(0, 1, 3 * len(counts) + 1)), seconds),
            "sample rate": np.array([self.audio[key].rate for key in keys]),
            "speaker": np.array([self.speakers[key] for key in keys]),
        }
        for cue, values in cues.items():
            bins = np.unique(values, return_inverse=True)[1]
            table = np.zeros((bins.max() + 1, len(counts)))
            np.add.at(table, (bins, truth), 1)
            others = (table[bins] - np.eye(len(counts))[truth]) / counts
            hits = (others.argmax(axis=1) == truth) & others.any(axis=1)
            score, chance = np.mean(np.bincount(truth, hits) / counts), 1 / len(counts)
            if score > chance + TELLING * (1 - chance):
                yield f"The {cue} alone predicts {target} with a UAR of {score:.0%} (chance is {chance:.0%})."

    def overview(self) -> list[str]:
        splits, lines = self.tables.get("utt2split", {}), []
        for split in ("train", "dev", "test") if splits else ("all",):
            if keys := [key for key in self.speakers if splits.get(key, "all") == split]:
                hours = sum(self.audio[key].seconds for key in keys) / 3600
                speakers = len({self.speakers[key] for key in keys})
                lines.append(f"{split}: {len(keys)} utterances, {speakers} speakers, {hours:.2f} hours")
                for target, labels in self.labels.items():
                    counts = sorted(Counter(labels[key] for key in keys).items())
                    lines.append(f"  {target}: {some_of((f'{name} {count}' for name, count in counts), 12)}")
        return lines
