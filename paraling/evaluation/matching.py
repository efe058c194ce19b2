"""What a model's answers and another corpus's labels have in common."""

import shlex
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from paraling.corpus.spellings import spelt_alike
from paraling.errors import UserError, some_of
from paraling.formats.cells import is_number
from paraling.model.prediction import Prediction
from paraling.targets.base import UNLABELLED, Target
from paraling.targets.classes import Classes
from paraling.targets.kinds import Kind
from paraling.targets.numbers import Numbers, Ranks
from paraling.types import Floats

MODEL, CORPUS = "model", "corpus"
MOST_NAMED = 30


def renamed(class_map: Mapping[str, str], names: Mapping[str, Collection[str]]) -> dict[str, dict[str, str]]:
    """By side, what each of its `names` is called. An old name is of either side, unless it starts with `side:`."""
    for old, new in class_map.items():
        sides = [side for side, own in names.items() if old in own or old in (f"{side}:{name}" for name in own)]
        if not sides:
            listed = "; ".join(f"the {side} has {some_of(sorted(own), MOST_NAMED)}" for side, own in names.items())
            raise UserError(f"--class-map: there is no {old!r} to rename: {listed}.")
        if not new or new == UNLABELLED:
            raise UserError(f"--class-map: {old!r} needs a new name.")
        if len(sides) > 1 and class_map.get(new, new) != new:
            raise UserError(
                f"--class-map: both sides have {old!r}, and {new!r} is renamed too. "
                f"Say whose are meant, as in {shlex.quote(f'{CORPUS}:{old}={new}')}."
            )
    return {
        side: {name: class_map.get(f"{side}:{name}", class_map.get(name, name)) for name in own}
        for side, own in names.items()
    }


def _renamings(new_names: Mapping[str, Mapping[str, str]]) -> list[str]:
    changes = {
        side: [f"{old} is {new}" for old, new in sorted(own.items()) if old != new] for side, own in new_names.items()
    }
    return [f"In the {side}, {some_of(own, MOST_NAMED)}." for side, own in changes.items() if own]


class Matching(ABC):
    target: Target  # by which both are scored
    truths: dict[str, str]  # for each of the corpus's labels that can be scored, that label as the target has it
    notes: list[str]

    @abstractmethod
    def __init__(
        self, names: Collection[str], labels: Counter[str], class_map: Mapping[str, str], order: Sequence[str]
    ) -> None:
        """`names` are the model's classes or ranks, and `labels` counts the corpus's. `order` is that of word ranks."""

    def name_of(self, own: str) -> str:
        """What one of the model's classes is called."""
        return own

    @abstractmethod
    def adopt(self, own: Target, predictions: Sequence[Prediction]) -> tuple[Floats, list[str]]:
        """The answers and the labels of a model with the target `own`, as those of the shared target."""

    def notes_on(self, predictions: Sequence[Prediction]) -> list[str]:
        return []


class ClassMatching(Matching):
    def __init__(
        self, names: Collection[str], labels: Counter[str], class_map: Mapping[str, str], order: Sequence[str]
    ) -> None:
        new_names = renamed(class_map, {MODEL: names, CORPUS: labels})
        self.of_model = new_names[MODEL]
        known, given = set(self.of_model.values()), set(new_names[CORPUS].values())
        self._refuse_near_misses(known, new_names[CORPUS])
        shared = known & given
        is_one_group = len(given) == 1 and given < known  # such as a study's controls
        if len(shared) < 2 and not is_one_group:
            raise UserError(
                f"The model and the corpus share {f'only the class {min(shared)}' if shared else 'no class'}, and it "
                f"takes two.\n  The model has {some_of(sorted(known), MOST_NAMED)}.\n"
                f"  The corpus has {some_of(sorted(given), MOST_NAMED)}.\n"
                "Say which are the same with --class-map 'old=new old=new'."
            )
        self.target = Classes.of(list(known if is_one_group else shared))
        self.truths = {label: name for label, name in new_names[CORPUS].items() if name in shared}
        self.unused = sorted(name for name, new in self.of_model.items() if new not in self.target.names)
        self.notes = _renamings(new_names)
        if is_one_group:
            self.notes.append(
                f"The corpus has only {min(given)}, so the score is that class's recall among the model's {len(known)}."
                " It says nothing of the others."
            )
        if unknown := sorted(labels.keys() - self.truths.keys()):
            counts = some_of((f"{label} {labels[label]}" for label in unknown), MOST_NAMED)
            total = sum(labels[label] for label in unknown)
            self.notes.append(f"Left out, as the model lacks their class: {total} utterance(s) ({counts}).")

    @staticmethod
    def _refuse_near_misses(known: set[str], of_corpus: Mapping[str, str]) -> None:
        """They would be left out, as classes that only one side has."""
        pairs = [
            f"{label}={name}"
            for label, new in sorted(of_corpus.items())
            for name in sorted(known - set(of_corpus.values()))
            if new not in known and spelt_alike([new, name])
        ]
        if pairs:
            raise UserError(
                "Some of the corpus's classes differ from the model's only in letter case or spelling. If they are the "
                f"same, add --class-map {shlex.quote(shlex.join(pairs))}. If not, give them other names with it."
            )

    def name_of(self, own: str) -> str:
        return self.of_model[own]

    def adopt(self, own: Target, predictions: Sequence[Prediction]) -> tuple[Floats, list[str]]:
        """Merged classes get the mean of their probabilities, so that the new classes are equally common again."""
        members = np.equal.outer([self.of_model[name] for name in own.names], self.target.names)
        answers = np.array([each.answer for each in predictions]).reshape(-1, len(own.names))
        if (members.sum(axis=0) <= 1).all() and members.any(axis=1).all():  # then any threshold of its own holds
            return answers @ members, [self.of_model[each.label] for each in predictions]
        answers = np.maximum(answers, np.finfo(np.float32).tiny) @ (members / np.maximum(members.sum(axis=0), 1))
        answers /= np.maximum(answers.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny)
        return answers, self.target.decode(self.target.choose(answers))

    def notes_on(self, predictions: Sequence[Prediction]) -> list[str]:
        if not self.unused:
            return []
        count, shared = sum(each.label in self.unused for each in predictions), len(self.target.names)
        return [
            f"The corpus lacks the model's {some_of(self.unused, MOST_NAMED)}, so it decided among the {shared} shared "
            f"classes, where chance is {100 / shared:.1f}%. Left to itself, it gave a class that the corpus lacks to "
            f"{count} of {len(predictions)} utterances, each judged alone."
        ]


class NumberMatching(Matching):
    kind = Numbers.kind

    def __init__(
        self, names: Collection[str], labels: Counter[str], class_map: Mapping[str, str], order: Sequence[str]
    ) -> None:
        """The corpus's labels are put on the model's scale."""
        are_words = not all(map(is_number, names))
        if are_words and not set(names) <= set(order):
            raise UserError(f"--rank-order must hold the model's ranks too: {some_of(names, MOST_NAMED)}.")
        kind = Kind(self.kind, tuple(order) if are_words else ())
        new_names = renamed(class_map, {CORPUS: labels})
        cleaned = {label: kind.clean(new) for label, new in new_names[CORPUS].items()}
        if unfit := sorted(label for label, clean in cleaned.items() if clean is None):
            raise UserError(
                f"The corpus has {some_of(unfit, MOST_NAMED)}, but the model answers with "
                f"{some_of(names, MOST_NAMED) or 'numbers'}.\nSay what each is with --class-map 'old=new old=new'."
                + (" A rank that the model lacks needs its place in --rank-order." if are_words else "")
            )
        self.truths = {label: clean or UNLABELLED for label, clean in cleaned.items()}
        given = set(self.truths.values()) - {UNLABELLED}
        if not given:
            raise UserError("No row of the corpus has a label, so there is nothing to score.")
        self.target = kind.target({*names, *given})
        self.notes = _renamings(new_names)
        if names and (unknown := [name for name in self.target.names if name not in names]):
            self.notes.append(
                f"The model never answers {some_of(unknown, MOST_NAMED)}. Such utterances count all the same."
            )
        if len(given) == 1:
            self.notes.append(
                f"Every label is {min(given)}, so only the errors mean anything, and no correlation does."
            )

    def adopt(self, own: Target, predictions: Sequence[Prediction]) -> tuple[Floats, list[str]]:
        answers = np.array([each.answer for each in predictions]).reshape(-1, len(own.outputs))
        return self.target.adopt(own.settle(answers), own), [each.label for each in predictions]


class RankMatching(NumberMatching):
    kind = Ranks.kind


MATCHINGS: dict[type[Target], type[Matching]] = {Classes: ClassMatching, Ranks: RankMatching, Numbers: NumberMatching}
