"""Unordered classes, encoded as their places in sorted order and scored by unweighted average recall (UAR)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from paraling.targets.base import UNLABELLED, Target
from paraling.types import Floats, Ints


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
    names: list[str]

    @classmethod
    def of(cls, labels: Iterable[str]) -> "Classes":
        return cls(sorted(set(labels)))

    @property
    def outputs(self) -> list[str]:
        return self.names

    def encode(self, labels: Sequence[str]) -> Ints:
        """An unlabelled utterance is −1."""
        index = {UNLABELLED: -1} | {name: place for place, name in enumerate(self.names)}
        return np.array([index[label] for label in labels], dtype=np.int64)

    def decide(self, answers: Floats) -> list[str]:
        return [self.names[place] for place in answers.argmax(axis=1)]

    def score(self, truth: Ints, answers: Floats) -> float:
        return uar(truth, answers)
