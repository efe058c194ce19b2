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
    @cached_property
    def confusion(self) -> Ints:
        return confusion_matrix(self.scored.truth, self.scored.predicted, len(self.target.names))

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
        return Estimate(self.score, *interval(self._tally), 1 / len(set(self.scored.truth)))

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
            found["auc"] = area_under_roc(scored.truth == positive, scored.answers[:, positive], scored.speaker_numbers)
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
        return confidence * (self.truth >= 0) * (self.predicted != self.truth)

    def confusion_rows(self) -> Rows:
        rows = zip(self.target.names, self.confusion.tolist(), self.recalls, strict=True)
        return [
            ["truth", *self.target.names, "recall"],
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
