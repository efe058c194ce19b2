"""An exported model's predictions for another corpus, in the form in which stage 9 scores its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from paraling.evaluation.matching import Matching
from paraling.evaluation.pooling import PREDICTIONS, Side
from paraling.evaluation.predictions import Predictions
from paraling.model.prediction import Prediction
from paraling.targets.base import Target
from paraling.targets.options import DecisionOptions


def beside_the_truth(
    side: Side, predictions: Sequence[Prediction | None], matching: Matching, targets: Mapping[str, Target]
) -> Predictions:
    """`targets` has that of each task's model. None stands where there was no answer, which is an error."""
    target, truth = matching.target, matching.target.encode(side.labels)
    kind = PREDICTIONS[type(target)]
    answers, predicted = np.full((len(truth), len(target.outputs)), np.nan), kind.no_answer(truth)
    for task, own in targets.items():
        found = {row: each for row, each in enumerate(predictions) if each and each.task == task}
        answers[list(found)], labels = matching.adopt(own, list(found.values()))
        predicted[list(found)] = target.encode(labels)
    blind = target.choose(target.blind_answer(truth[target.is_labelled(truth)])[None])
    return kind(target, side.utterances, side.speakers, truth, answers, predicted, blind.repeat(len(truth)))


@dataclass(frozen=True)
class Verdicts:
    utterances: Predictions
    people: Predictions | None
    options: DecisionOptions
    people_cv_score: float = np.nan  # nothing is cross-validated

    @property
    def target(self) -> Target:
        return self.utterances.target

    @property
    def judged(self) -> Predictions:
        return self.people or self.utterances

    @property
    def remarks(self) -> list[str]:
        return self.judged.remarks_elsewhere(self.options)
