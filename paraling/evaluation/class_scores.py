"""The measures of classes: UAR, accuracy and confusions, and for two classes those of a screening test."""

from functools import cached_property
from typing import Self

import numpy as np

from paraling.evaluation.display import percent
from paraling.evaluation.predictions import Difference, Estimate, Predictions
from paraling.evaluation.screening import area_under_roc, predictive_values
from paraling.evaluation.uncertainty import Tally, interval, paired_test, rate_limits
from paraling.formats.markup import Rows
from paraling.targets.classes import confusion_matrix, mean_recall
from paraling.targets.options import DecisionOptions, positive_place
from paraling.types import Floats, Ints


class ClassPredictions(Predictions):
    @staticmethod
    def no_answer(truth: Ints) -> Ints:
        return np.full(len(truth), -1)

    @cached_property
    def confusion(self) -> Ints:
        """It has a column for each of `decisions`."""
        count = len(self.decisions)
        return confusion_matrix(self.scored.truth, self.scored.predicted % count, count)[: len(self.target.names)]

    @property
    def decisions(self) -> list[str]:
        return self.target.names if self.scored.is_answered.all() else [*self.target.names, "(no answer)"]

    def evidence_for(self, label: int) -> Floats:
        """Each row's probability of that class. A row without an answer lies beyond all others, on the wrong side."""
        return np.where(self.is_answered, self.answers[:, label], np.where(self.truth == label, -1, 2))

    @property
    def score(self) -> float:
        return mean_recall(self.confusion) if self.labelled else np.nan

    @property
    def recalls(self) -> Floats:
        support = self.confusion.sum(axis=1)
        return self.confusion.diagonal() / np.where(support > 0, support, np.nan)

    @property
    def _tally(self) -> Tally:
        return Tally.of(self.scored.speaker_numbers, self.scored.truth, self.scored.predicted)

    @cached_property
    def headline(self) -> Estimate:
        if not self.labelled:
            return Estimate()
        present = len(set(self.scored.truth))
        # Always naming one class is the best guess, unless there is only one and that would give it away.
        return Estimate(self.score, *interval(self._tally), 1 / (present if present > 1 else len(self.target.names)))

    @property
    def recall_scores(self) -> tuple[Estimate, float]:
        return self.headline, float(self.confusion.trace() / self.labelled) if self.labelled else np.nan

    def positive(self, options: DecisionOptions) -> int:
        """Where nothing says which of two classes is the condition, it is the second."""
        return positive_place(self.target, options) % 2

    def _recall(self, label: int) -> Estimate:
        own = self.rows(np.flatnonzero(self.truth == label))
        return Estimate(float(self.recalls[label]), *rate_limits(own.predicted == label, own.speaker_numbers))

    def measures(self, options: DecisionOptions) -> dict[str, Estimate]:
        found = {"uar": self.headline}
        if self.target.is_binary:
            positive, scored = self.positive(options), self.scored
            found["auc"] = area_under_roc(
                scored.truth == positive, scored.evidence_for(positive), scored.speaker_numbers
            )
            found["sensitivity"], found["specificity"] = self._recall(positive), self._recall(1 - positive)
            if options.prevalence != "none":
                rates = found["sensitivity"], found["specificity"]
                found["ppv"], found["npv"] = predictive_values(*rates, options.prevalence)
        return found

    def lead_over(self, other: Self) -> Difference:
        return Difference(*paired_test(self._tally, other._tally))

    @property
    def mistakes(self) -> Floats:
        confidence = self.answers[np.arange(len(self.truth)), self.predicted]
        return np.nan_to_num(confidence) * (self.truth >= 0) * (self.predicted != self.truth)

    def confusion_rows(self) -> Rows:
        rows = zip(self.target.names, self.confusion.tolist(), self.recalls, strict=True)
        return [
            ["truth", *self.decisions, "recall"],
            *([name, *counts, percent(recall)] for name, counts, recall in rows),
        ]

    def remarks(self, options: DecisionOptions) -> list[str]:
        if not self.target.is_binary:
            return []
        lines = [f"Sensitivity is the recall of {self.target.names[self.positive(options)]}."]
        if options.sensitivity != "balanced":
            lines.append(f"The threshold was set on training speakers, for {100 * options.sensitivity:g}%.")
        if options.prevalence != "none":
            lines.append(f"Predictive values are at a prevalence of {100 * options.prevalence:g}%.")
        return [" ".join(lines)]
