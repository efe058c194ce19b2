"""What every kind of target offers to the steps, which never ask which kind they have."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from paraling.types import Bools, Floats, Ints

UNLABELLED = "?"
KindName = Literal["class", "ordinal", "continuous"]
Values = NDArray[Any]  # labels, as a target encodes them


@dataclass(frozen=True)
class Target(ABC):
    """What is predicted, as some labels show it. A system's answer for an utterance is a row of `outputs`."""

    kind: ClassVar[KindName]  # as --targets writes it
    metric: ClassVar[str]  # the headline measure, of which more is better

    names: list[str]  # of its classes or ranks, in order; a number has none

    @classmethod
    @abstractmethod
    def of(cls, labels: Sequence[str], order: Sequence[str] = ()) -> Self:
        """`order` is that of names which are no numbers."""

    @property
    @abstractmethod
    def outputs(self) -> list[str]:
        """The name of each column of an answer."""

    @abstractmethod
    def encode(self, labels: Sequence[str]) -> Values:
        """Labels as the learners take them."""

    @abstractmethod
    def decode(self, values: Values) -> list[str]:
        """An unlabelled value is empty."""

    @abstractmethod
    def is_labelled(self, values: Values) -> Bools: ...

    @property
    def is_binary(self) -> bool:
        """Whether it is two classes, between which a threshold decides."""
        return False

    def can_score(self, label: str) -> bool:
        """Whether a test utterance may have it, if these are the training set's labels."""
        return True

    @property
    @abstractmethod
    def bands(self) -> list[str]:
        """Its classes, or ranges of its values. Folds share them out evenly, and frame DNNs learn them."""

    @abstractmethod
    def band_of(self, values: Values) -> Ints: ...

    @abstractmethod
    def from_bands(self, posteriors: Floats) -> Floats:
        """The answers that posteriors of its bands give."""

    @abstractmethod
    def choose(self, answers: Floats) -> Values:
        """The prediction for each row."""

    def settle(self, answers: Floats) -> Floats:
        """The answers as they are reported."""
        return answers

    @abstractmethod
    def adopt(self, answers: Floats, source: Self) -> Floats:
        """Answers for a target that lacks some of these names, as answers for this one."""

    @abstractmethod
    def blind_answer(self, values: Values) -> Floats:
        """The best answer for any utterance without hearing it, given training values."""

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """What a table of predictions has after `prediction`."""

    @abstractmethod
    def details(self, answers: Floats) -> list[list[Any]]:
        """A row of `columns` for each answer."""

    def probabilities(self, details: Sequence[Any]) -> dict[str, float]:
        """Those in a row of `details`, by class."""
        return {}

    def interval(self, details: Sequence[Any]) -> tuple[Any, Any] | None:
        """The one in a row of `details`."""
        return None

    def spell(self, cell: object) -> str:
        """A cell of a table of predictions."""
        return f"{cell:.6f}" if isinstance(cell, float) else str(cell)

    def quantities(self, values: Values) -> Floats:
        """Values or answers, on the scale on which they are drawn and their errors are measured."""
        return values

    def typed(self, label: str) -> str | float:
        """A label as Python's callers get it."""
        return label

    @abstractmethod
    def score(self, truth: Values, answers: Floats) -> float:
        """Its `metric`."""

    def _places(self, labels: Sequence[str]) -> Ints:
        """In `names`; an unlabelled one is −1."""
        index = {UNLABELLED: -1} | {name: place for place, name in enumerate(self.names)}
        return np.array([index[label] for label in labels], dtype=np.int64)
