"""A system's answers beside the truth. A subclass for each kind of target has its measures."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from paraling.formats.markup import Rows
from paraling.targets.base import Target, Values
from paraling.targets.options import DecisionOptions
from paraling.types import Bools, Floats, Ints


class Estimate(NamedTuple):
    """A measure with its 95% interval, and what it would be without hearing the audio. Any may be NaN."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    baseline: float = np.nan


class Difference(NamedTuple):
    """Between two systems' headline measures, with the half-width of its 95% interval and a two-sided p."""

    value: float
    margin: float
    p: float


@dataclass(frozen=True)
class Predictions(ABC):
    """A row for each test utterance of all folds, or for each person. Values are as `target` encodes them.

    Where a model gave no answer, `answers` is NaN, and `predicted` is what `no_answer` counts that as.
    """

    target: Target
    utterances: list[str]  # for a person, their name
    speakers: list[str]
    truth: Values
    answers: Floats
    predicted: Values
    baseline: Values  # the prediction from the training labels alone

    def rows(self, which: Sequence[int] | Ints) -> Self:
        rows = list(which)
        return replace(
            self,
            utterances=[self.utterances[row] for row in rows],
            speakers=[self.speakers[row] for row in rows],
            truth=self.truth[rows],
            answers=self.answers[rows],
            predicted=self.predicted[rows],
            baseline=self.baseline[rows],
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return type(parts[0])(
            target=parts[0].target,
            utterances=[key for part in parts for key in part.utterances],
            speakers=[name for part in parts for name in part.speakers],
            truth=np.concatenate([part.truth for part in parts]),
            answers=np.concatenate([part.answers for part in parts]),
            predicted=np.concatenate([part.predicted for part in parts]),
            baseline=np.concatenate([part.baseline for part in parts]),
        )

    def of(self, utterances: list[str]) -> Self:
        row_of = {key: row for row, key in enumerate(self.utterances)}
        return self.rows([row_of[key] for key in utterances])

    @cached_property
    def scored(self) -> Self:
        """The rows that have a label."""
        has_label = self.target.is_labelled(self.truth)
        return self if has_label.all() else self.rows(np.flatnonzero(has_label))

    @staticmethod
    @abstractmethod
    def no_answer(truth: Values) -> Values:
        """For each true value, the wrong prediction that stands for none."""

    @property
    def is_answered(self) -> Bools:
        return np.isnan(self.answers).sum(axis=1) == 0

    @property
    def answered(self) -> Self:
        return self if self.is_answered.all() else self.rows(np.flatnonzero(self.is_answered))

    @property
    def labelled(self) -> int:
        return len(self.scored.utterances)

    @property
    def labelled_speakers(self) -> int:
        return len(set(self.scored.speakers))

    @property
    def speaker_numbers(self) -> Ints:
        return np.unique(self.speakers, return_inverse=True)[1]

    @property
    @abstractmethod
    def score(self) -> float:
        """The target's metric; NaN if nothing is labelled."""

    @property
    @abstractmethod
    def headline(self) -> Estimate:
        """`score`, with its interval."""

    @abstractmethod
    def measures(self, options: DecisionOptions) -> dict[str, Estimate]:
        """By name, from the headline's on."""

    @property
    def recall_scores(self) -> tuple[Estimate, float]:
        """UAR and accuracy, which only classes have."""
        return Estimate(), np.nan

    @abstractmethod
    def lead_over(self, other: Self) -> Difference:
        """On the same rows, with speakers as the unit."""

    @property
    @abstractmethod
    def mistakes(self) -> Floats:
        """How bad each row's is; 0 if it has none."""

    def confusion_rows(self) -> Rows:
        """A header and a row for each true class or rank; nothing for a number."""
        return []

    def remarks(self, options: DecisionOptions) -> list[str]:
        """What a reader needs beside its measures."""
        return []

    def remarks_elsewhere(self, options: DecisionOptions) -> list[str]:
        """The same, for an exported model on another corpus."""
        return self.remarks(options)
