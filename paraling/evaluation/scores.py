"""UAR, accuracy, recalls and the confusion matrix of pooled test predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paraling.targets.classes import confusion_matrix, mean_recall
from paraling.types import Floats, Ints


@dataclass(frozen=True)
class Predictions:
    """One system's answers on the test sets of all folds. An unlabelled utterance has the truth −1."""

    classes: list[str]
    utterances: list[str]
    speakers: list[str]
    truth: Ints
    posteriors: Floats

    @property
    def predicted(self) -> Ints:
        return self.posteriors.argmax(axis=1)

    @property
    def labelled(self) -> int:
        return int(np.sum(self.truth >= 0))

    @property
    def labelled_speakers(self) -> int:
        return len({name for name, label in zip(self.speakers, self.truth, strict=True) if label >= 0})

    def of(self, utterances: list[str]) -> "Predictions":
        """The answers for some of the utterances."""
        row_of = {key: row for row, key in enumerate(self.utterances)}
        rows = [row_of[key] for key in utterances]
        speakers = [self.speakers[row] for row in rows]
        return Predictions(self.classes, utterances, speakers, self.truth[rows], self.posteriors[rows])

    @cached_property
    def confusion(self) -> Ints:
        labelled = self.truth >= 0
        return confusion_matrix(self.truth[labelled], self.predicted[labelled], len(self.classes))

    @property
    def uar(self) -> float:
        """NaN, as are the other scores, if nothing is labelled."""
        return mean_recall(self.confusion) if self.confusion.any() else np.nan

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum()) if self.confusion.any() else np.nan

    @property
    def recalls(self) -> Floats:
        support = self.confusion.sum(axis=1)
        return self.confusion.diagonal() / np.where(support > 0, support, np.nan)
