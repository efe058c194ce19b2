"""A system's answers over all folds, and what each fold chose."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from paraling.evaluation.scores import Predictions
from paraling.evaluation.summary import Summary, speakers_used
from paraling.evaluation.uncertainty import interval

SPEAKERS_FROM = {"cluster": "speakers found in the unlabelled test audio", "known": "the true test speakers"}


def percent(share: float, digits: int = 2) -> str:
    return "" if np.isnan(share) else f"{100 * share:.{digits}f}"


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
