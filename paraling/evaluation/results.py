"""A system's answers over all folds, and what each fold chose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from paraling.evaluation.scores import Predictions
from paraling.evaluation.uncertainty import interval
from paraling.learners.system import Point

SPEAKERS_FROM = {"cluster": "speakers found in the unlabelled test audio", "known": "the true test speakers"}


def percent(share: float, digits: int = 2) -> str:
    return "" if np.isnan(share) else f"{100 * share:.{digits}f}"


class Summary(msgspec.Struct):
    cv_uar: float
    test_speakers: str = "none"  # by which the test set was standardised: none, cluster or known
    chosen: list[Point] = []
    tried: list[Point] = []
    weights: dict[str, float] = {}
    by_speaker: float | None = None  # the share of the test set that was standardised so; None if it is not recorded
    by_conditions: float = 0  # and the share that was first standardised as one group of foreign conditions

    @property
    def share_by_speaker(self) -> float:
        return 0 if self.test_speakers == "none" else math.nan if self.by_speaker is None else self.by_speaker


def speakers_used(summaries: Iterable[Summary]) -> str:
    """By which test speakers any of them was standardised: none, cluster or known."""
    return "+".join(sorted({summary.test_speakers for summary in summaries} - {"none"})) or "none"


class Tested(NamedTuple):
    """A fold's test set."""

    name: str
    task: str
    utterances: int


@dataclass(frozen=True)
class Result:
    target: str
    system: str
    predictions: Predictions
    folds: list[Tested]
    summaries: list[Summary]  # by fold

    @property
    def cv_uar(self) -> float:
        return float(np.mean([summary.cv_uar for summary in self.summaries]))

    @property
    def test_speakers(self) -> str:
        return speakers_used(self.summaries)

    def _share(self, by_fold: list[float]) -> float:
        return float(np.average(by_fold, weights=[fold.utterances for fold in self.folds]))

    @property
    def by_speaker(self) -> float:
        """The share of the test set that was standardised by speaker, with a blend counting in part."""
        return self._share([summary.share_by_speaker for summary in self.summaries])

    @property
    def by_conditions(self) -> float:
        return self._share([summary.by_conditions for summary in self.summaries])

    @cached_property
    def interval(self) -> tuple[float, float]:
        return interval(self.predictions)

    @property
    def tested_on(self) -> str:
        answers = self.predictions
        unlabelled = len(answers.utterances) - answers.labelled
        if not answers.labelled:
            return f"{unlabelled} unlabelled utterances"
        rest = f" ({unlabelled} more have no label, and are not scored)" if unlabelled else ""
        return f"{answers.labelled} utterances of {answers.labelled_speakers} speakers{rest}"

    @property
    def use_of_test_audio(self) -> str:
        if self.test_speakers == "none":
            return "Each test utterance was judged alone, so no test audio was used for standardisation."
        sources = " and ".join(SPEAKERS_FROM[source] for source in self.test_speakers.split("+"))
        share = "Some" if np.isnan(self.by_speaker) else f"{percent(self.by_speaker, 0)}%"
        sentence = f"{share} of the test set was standardised by {sources}."
        if self.by_conditions:
            sentence += (
                f" {percent(self.by_conditions, 0)}% was recorded unlike the training set, and was first standardised"
                " together with the speakers who were recorded alike."
            )
        return sentence
