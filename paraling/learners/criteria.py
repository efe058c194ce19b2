"""What cross-validation optimises. Every class counts equally, and the evidence is the people."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import Struct

from paraling.corpus.people import person_weights
from paraling.types import Floats, Ints

# One-sided, that a setting beats the safe one. It is high, as several are tried and held-out speakers share training.
CONFIDENCE = 0.99
FEWEST_PEOPLE = 1.5  # to see how people differ


class Point(Struct):
    """A setting that was cross-validated, and its UAR."""

    standardize: str
    size: int
    c: float
    uar: float


def balanced_weights(labels: Ints, worth: Floats | None = None) -> Floats:
    """A weight for each utterance, by its `worth` within its class: they sum to 1, and to the same for each class."""
    worth = np.ones(len(labels)) if worth is None else worth
    weights = worth / np.bincount(labels, worth)[labels]
    return weights / weights.sum()


@dataclass(frozen=True)
class Evidence:
    """The held-out utterances by which posteriors are judged."""

    labels: Ints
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
        return balanced_weights(self.labels, self.worth)

    @cached_property
    def people(self) -> float:
        """How many speakers of equal weight these are worth (Kish)."""
        return float(1 / np.square(np.bincount(self.speakers, self.weights)).sum())

    def _credit(self, posteriors: Floats) -> Floats:
        """2 × utterances: whether each is right, and the log of its true class's posterior."""
        true = posteriors[np.arange(len(self.labels)), self.labels]
        return np.array([posteriors.argmax(axis=1) == self.labels, np.log(np.maximum(true, 1e-12))])

    def merit(self, posteriors: Floats) -> tuple[float, float]:
        """Higher is better: UAR, with ties broken by the log likelihood."""
        recall, likelihood = self._credit(posteriors) @ self.weights
        return round(float(recall), 9), float(likelihood)

    def _variance_of_mean(self, values: Floats) -> float:
        """Over speakers, for one or more rows of a value an utterance."""
        pulls = np.atleast_2d((values - (values @ self.weights)[..., None]) * self.weights)
        return sum(np.square(np.bincount(self.speakers, row)).sum() for row in pulls) * self.people / (self.people - 1)

    def size_between(self, rivals: Floats) -> float:
        """As `size`, but less if which of several posteriors is right depends on the speaker."""
        if self.people < FEWEST_PEOPLE:
            return 1
        hits = (rivals.argmax(axis=2) == self.labels).astype(np.float64)
        leads = hits - hits.mean(axis=0)
        variance = np.sum(np.square(leads - (leads @ self.weights)[:, None]) @ self.weights)
        return min(self.size, float(variance / max(self._variance_of_mean(leads), 1e-30)))

    def clearly_better(self, first: Floats, second: Floats) -> bool:
        """Whether `first` has no lower a UAR, and a higher likelihood by a t-test over speakers."""
        from scipy.special import stdtrit

        hits, gains = self._credit(first) - self._credit(second)
        if self.people < FEWEST_PEOPLE or hits @ self.weights < -1e-9:
            return False
        margin = stdtrit(self.people - 1, CONFIDENCE) * np.sqrt(self._variance_of_mean(gains))
        return bool(gains @ self.weights > margin + 1e-6)
