"""What cross-validation optimises. The evidence is the people."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct, field

from paraling.corpus.people import person_weights
from paraling.targets.base import Values
from paraling.types import Bools, Floats, Ints

# One-sided, that a setting beats the safe one. It is high, as several are tried and held-out speakers share training.
CONFIDENCE = 0.99
FEWEST_PEOPLE = 1.5  # to see how people differ


class Point(Struct):
    """A setting that was cross-validated, and its score in the target's metric."""

    standardize: str
    size: int
    c: float
    score: float = field(name="uar")


def balanced_weights(labels: Ints, worth: Floats | None = None) -> Floats:
    """A weight for each utterance, by its `worth` within its class: they sum to 1, and to the same for each class."""
    worth = np.ones(len(labels)) if worth is None else worth
    weights = worth / np.bincount(labels, worth)[labels]
    return weights / weights.sum()


@dataclass(frozen=True)
class Evidence(ABC):
    """The held-out utterances by which answers are judged."""

    labels: Values
    speakers: Ints

    @cached_property
    def worth(self) -> Floats:
        return person_weights(self.speakers, self.labels)

    @property
    def size(self) -> float:
        """In independent utterances: the number of people, if each has one label."""
        return float(self.worth.sum())

    @cached_property
    def weights(self) -> Floats:
        """They sum to 1."""
        return self.worth / self.size

    @cached_property
    def people(self) -> float:
        """How many speakers of equal weight these are worth (Kish)."""
        return float(1 / np.square(np.bincount(self.speakers, self.weights)).sum())

    def among(self, keep: Bools) -> Self:
        return type(self)(self.labels[keep], self.speakers[keep])

    def suffices(self, keep: Bools) -> bool:
        """Whether some of it is enough to calibrate on."""
        return len(set(self.labels[keep])) > 1

    @abstractmethod
    def _credit(self, answers: Floats) -> Floats:
        """2 × utterances: what each adds to the score, and to a smoother measure of the same."""

    def merit(self, answers: Floats) -> tuple[float, float]:
        """Higher is better. The smoother measure breaks ties."""
        score, smoother = self._credit(answers) @ self.weights
        return round(float(score), 9), float(smoother)

    def _variance_of_mean(self, values: Floats) -> float:
        """Over speakers, for one or more rows of a value an utterance."""
        pulls = np.atleast_2d((values - (values @ self.weights)[..., None]) * self.weights)
        return sum(np.square(np.bincount(self.speakers, row)).sum() for row in pulls) * self.people / (self.people - 1)

    def size_between(self, rivals: Floats) -> float:
        """As `size`, but less if which of several answers is best depends on the speaker."""
        if self.people < FEWEST_PEOPLE:
            return 1
        credits = np.array([self._credit(answers)[0] for answers in rivals], dtype=np.float64)
        leads = credits - credits.mean(axis=0)
        variance = np.sum(np.square(leads - (leads @ self.weights)[:, None]) @ self.weights)
        return min(self.size, float(variance / max(self._variance_of_mean(leads), 1e-30)))

    def clearly_better(self, first: Floats, second: Floats) -> bool:
        """Whether `first` has no lower a score, and leads in the smoother measure by a t-test over speakers."""
        from scipy.special import stdtrit

        hits, gains = self._credit(first) - self._credit(second)
        if self.people < FEWEST_PEOPLE or hits @ self.weights < -1e-9:
            return False
        margin = stdtrit(self.people - 1, CONFIDENCE) * np.sqrt(self._variance_of_mean(gains))
        return bool(gains @ self.weights > margin + 1e-6)


class ClassEvidence(Evidence):
    """UAR, and the log likelihood. Every class counts equally."""

    @cached_property
    def weights(self) -> Floats:
        return balanced_weights(self.labels, self.worth)

    def suffices(self, keep: Bools) -> bool:
        return set(self.labels[keep]) == set(self.labels)

    def _credit(self, answers: Floats) -> Floats:
        true = answers[np.arange(len(self.labels)), self.labels]
        return np.array([answers.argmax(axis=1) == self.labels, np.log(np.maximum(true, 1e-12))])


class NumberEvidence(Evidence):
    """The squared error, as a share of the labels' variance."""

    def _credit(self, answers: Floats) -> Floats:
        return np.tile(-np.square(answers[:, 0] - self.labels) / (self.labels.var() or 1), (2, 1))
