"""What every kind of target offers to the steps, which never ask which kind they have."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from paraling.types import Floats

UNLABELLED = "?"


class Target(ABC):
    """What is predicted, as a training set shows it. A system gives a row of `outputs` for each utterance."""

    @property
    @abstractmethod
    def outputs(self) -> list[str]:
        """The name of each column of a system's answer."""

    @abstractmethod
    def encode(self, labels: Sequence[str]) -> NDArray[Any]:
        """Labels as the learners take them."""

    @abstractmethod
    def decide(self, answers: Floats) -> list[str]:
        """The prediction for each row."""

    @abstractmethod
    def score(self, truth: NDArray[Any], answers: Floats) -> float:
        """The headline measure, of which more is better."""
