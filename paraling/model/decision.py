"""From a system's answers to decisions: a threshold between two classes, and one answer for a person's recordings.

Both are fitted on the answers for training speakers while they were held out.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from paraling.corpus.data_dir import number_by_appearance
from paraling.corpus.people import person_weights
from paraling.errors import UserError, some_of
from paraling.formats.cells import column_key
from paraling.formats.state import flatten, load_state, rebuild, save_state
from paraling.frames.moments import group_means
from paraling.learners.criteria import Coverage
from paraling.learners.fusion import FUSIONS, Fusion, FusionOptions
from paraling.settings import Names, options_of
from paraling.targets.base import Target, Values
from paraling.types import Floats, Ints, Options

Rate = Annotated[float, Meta(gt=0, lt=1)]
NEGATIVE = re.compile(
    r"0|f(alse)?|no?|neg(ative)?|absent|none|normal|typical|hc|ctr?l|(healthy_?)?controls?|healthy|(no|not|non)_.+|non.{3,}"
)
POSITIVE = re.compile(r"1|true|y(es)?|pos(itive)?|present|patients?|cases?")


class DecisionOptions(Options, frozen=True):
    positive_class: Names
    sensitivity: Rate | Literal["balanced"]
    prevalence: Rate | Literal["none"]
    interval_coverage: Coverage


def positive_place(target: Target, options: DecisionOptions) -> int:
    """That of the class which sensitivity is about; −1 if there are not two, or if nothing says which it is."""
    if not target.is_binary:
        return -1
    given = [name in options.positive_class for name in target.names]
    positive, negative = (
        [bool(each.fullmatch(column_key(name))) for name in target.names] for each in (POSITIVE, NEGATIVE)
    )
    for marks in given, positive, negative[::-1]:
        if sum(marks) == 1:
            return marks.index(True)
    return -1


def check_decisions(targets: Iterable[Target], options: DecisionOptions) -> None:
    binary = [target for target in targets if target.is_binary]
    if unknown := set(options.positive_class).difference(*(target.names for target in binary)):
        raise UserError(f"--positive-class: no target of two classes has {some_of(sorted(unknown))}.")
    if (options.sensitivity, options.prevalence) != ("balanced", "none"):
        if not binary:
            raise UserError("--sensitivity and --prevalence need a target of two classes.")
        for target in (target for target in binary if positive_place(target, options) < 0):
            raise UserError(f"Which of {' and '.join(target.names)} is the condition? Name it with --positive-class.")


@dataclass(frozen=True)
class Cutoff:
    positive: int
    threshold: float

    @classmethod
    def fit(
        cls, target: Target, truth: Values, speakers: Ints, answers: Floats, options: DecisionOptions
    ) -> "Cutoff | None":
        """The kth lowest of n patients' scores misses k ÷ (n + 1) of new patients, on average.

        The threshold lies halfway from there to the next control's, as that gap costs no false alarm.
        """
        positive = positive_place(target, options)
        if options.sensitivity == "balanced" or positive < 0 or positive not in truth:
            return None
        scores, worth = answers[truth == positive, positive], person_weights(speakers, truth)[truth == positive]
        order = np.argsort(scores)
        missed = np.sum(worth[order].cumsum() <= (worth.sum() + 1) * (1 - options.sensitivity) + 1e-9)
        highest, controls = scores[order[max(missed - 1, 0)]], answers[truth != positive, positive]
        below = controls[controls < highest]
        return cls(positive, float((highest + below.max()) / 2 if len(below) else highest))


def decide(target: Target, answers: Floats, cutoff: Cutoff | None) -> Values:
    if cutoff is None:
        return target.choose(answers)
    return np.where(answers[:, cutoff.positive] >= cutoff.threshold, cutoff.positive, 1 - cutoff.positive)


def at_prevalence(posteriors: Floats, positive: int, prevalence: float) -> Floats:
    """Bayes's rule, from posteriors for equally common classes."""
    weighted = posteriors * np.where(np.arange(2) == positive, prevalence, 1 - prevalence)
    return weighted / weighted.sum(axis=1, keepdims=True)


def mean_by_person(answers: Floats, people: Ints, tasks: Sequence[str]) -> Floats:
    """Each of a person's tasks counts once, however many recordings it has."""
    cells = number_by_appearance(zip(people.tolist(), tasks, strict=True))
    return group_means(group_means(answers.astype(np.float64), cells), people[np.unique(cells, return_index=True)[1]])


@dataclass(frozen=True)
class PersonRule:
    calibration: Fusion  # of the mean of a person's answers, which is less sure than their agreement warrants
    cutoff: Cutoff | None = None

    @classmethod
    def fit(cls, target: Target, truth: Values, means: Floats, options: DecisionOptions) -> "PersonRule":
        """`truth` and `means` have a row for each person."""
        kind, people = FUSIONS[type(target)], np.arange(len(truth))
        fusion = options_of(FusionOptions, interval_coverage=options.interval_coverage)
        calibration = kind.fit(means[None], kind.evidence_type(truth, people), fusion)
        return cls(calibration, Cutoff.fit(target, truth, people, calibration(means[None]), options))

    def __call__(self, means: Floats) -> Floats:
        return self.calibration(means[None])


@dataclass(frozen=True)
class Decision:
    """What a model keeps for one system."""

    positive: int = -1
    cutoff: Cutoff | None = None
    person: PersonRule | None = None
    across_tasks: PersonRule | None = None  # for a person's answers from the models of several tasks

    def save(self, path: Path) -> None:
        save_state(path, flatten(self))

    @classmethod
    def load(cls, path: Path) -> "Decision":
        return rebuild(cls, load_state(path)) if path.is_file() else cls()
