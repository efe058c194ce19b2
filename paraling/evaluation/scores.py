"""UAR, accuracy, recalls and the confusion matrix of pooled test predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paraling.classifiers.criteria import confusion_matrix, mean_recall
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
