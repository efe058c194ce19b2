"""Unordered classes, encoded as their places and scored by unweighted average recall (UAR). Numbers sort by value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from paraling.formats.cells import is_number, parse_number
from paraling.targets.base import Target
from paraling.types import Bools, Floats, Ints


def confusion_matrix(truth: Ints, predicted: Ints, classes: int) -> Ints:
    """Rows are the true classes. scikit-learn's would add a second to the start of each step that scores."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def mean_recall(confusion: Ints) -> float:
    support = confusion.sum(axis=1)
    present = support > 0  # a test set may lack a class
    return float(np.mean(confusion.diagonal()[present] / support[present]))


def uar(truth: Ints, posteriors: Floats) -> float:
    return mean_recall(confusion_matrix(truth, posteriors.argmax(axis=1), posteriors.shape[1]))


@dataclass(frozen=True)
class Classes(Target):
    kind = "class"
    metric = "uar"

    @classmethod
    def of(cls, labels: Sequence[str], order: Sequence[str] = ()) -> Self:
        names = sorted(set(labels))
        return cls(sorted(names, key=parse_number) if all(map(is_number, names)) else names)

    @property
    def outputs(self) -> list[str]:
        return self.names

    def encode(self, labels: Sequence[str]) -> Ints:
        return self._places(labels)

    def decode(self, values: Ints) -> list[str]:
        return [self.names[place] if place >= 0 else "" for place in values]

    def is_labelled(self, values: Ints) -> Bools:
        return values >= 0

    @property
    def is_binary(self) -> bool:
        return len(self.names) == 2

    def can_score(self, label: str) -> bool:
        return label in self.names

    @property
    def bands(self) -> list[str]:
        return self.names

    def band_of(self, values: Ints) -> Ints:
        return values

    def from_bands(self, posteriors: Floats) -> Floats:
        return posteriors

    def choose(self, answers: Floats) -> Ints:
        return answers.argmax(axis=1)

    def adopt(self, answers: Floats, source: Self) -> Floats:
        return answers @ np.equal.outer(source.names, self.names)

    def blind_answer(self, values: Ints) -> Floats:
        return np.full(len(self.names), 1 / len(self.names))

    @property
    def columns(self) -> list[str]:
        return self.names

    def details(self, answers: Floats) -> list[list[Any]]:
        return answers.tolist()

    def probabilities(self, details: Sequence[Any]) -> dict[str, float]:
        return dict(zip(self.names, details, strict=True))

    def score(self, truth: Ints, answers: Floats) -> float:
        return uar(truth, answers)
