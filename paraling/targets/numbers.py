"""Numbers and ranks. An answer is an estimate, and the two ends of an interval for the true value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from paraling.formats.cells import is_number, parse_number
from paraling.targets import measures
from paraling.targets.base import UNLABELLED, KindName, Target
from paraling.types import Bools, Floats, Ints

MOST_BANDS = 5
DIGITS = 6  # of a prediction; an archive holds seven


def spell_number(value: float, digits: int = 15) -> str:
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    mean: float


def cut_into_bands(values: Floats) -> tuple[Band, ...]:
    """About as many in each, and equal values in one."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    numbers = (MOST_BANDS * (counts.cumsum() - counts / 2) // len(values))[places]
    groups = (values[numbers == number] for number in np.unique(numbers))
    return tuple(Band(float(own.min()), float(own.max()), float(own.mean())) for own in groups)


@dataclass(frozen=True)
class Numbers(Target):
    """Encoded as they are; an unlabelled one is NaN."""

    kind: ClassVar[KindName] = "continuous"
    metric = "pearson"

    ranges: tuple[Band, ...] = ()

    @classmethod
    def of(cls, labels: Sequence[str], order: Sequence[str] = ()) -> Self:
        return cls([], cut_into_bands(cls([]).encode(labels)))

    @property
    def outputs(self) -> list[str]:
        return ["estimate", "low", "high"]

    def encode(self, labels: Sequence[str]) -> Floats:
        numbers = {label: np.nan if label == UNLABELLED else parse_number(label) for label in set(labels)}
        return np.array([numbers[label] for label in labels], dtype=np.float64)

    def decode(self, values: Floats) -> list[str]:
        return ["" if np.isnan(value) else spell_number(value) for value in values]

    def is_labelled(self, values: Floats) -> Bools:
        return ~np.isnan(values)

    @property
    def bands(self) -> list[str]:
        ends = (self.decode(np.unique([band.low, band.high])) for band in self.ranges)
        return [" to ".join(pair) for pair in ends]

    def band_of(self, values: Floats) -> Ints:
        return np.searchsorted([band.low for band in self.ranges[1:]], values, side="right")

    def from_bands(self, posteriors: Floats) -> Floats:
        """Their interval is the whole range."""
        estimates = posteriors @ [band.mean for band in self.ranges]
        return np.column_stack(np.broadcast_arrays(estimates, self.ranges[0].low, self.ranges[-1].high))

    def choose(self, answers: Floats) -> Floats:
        return self.settle(answers)[:, 0]

    def settle(self, answers: Floats) -> Floats:
        return np.reshape([float(f"{value:.{DIGITS}g}") for value in answers.ravel().tolist()], answers.shape)

    def adopt(self, answers: Floats, source: Self) -> Floats:
        return answers

    def blind_answer(self, values: Floats) -> Floats:
        return np.array([values.mean(), values.min(), values.max()])

    @property
    def columns(self) -> list[str]:
        return ["low", "high"]

    def details(self, answers: Floats) -> list[list[Any]]:
        return [list(map(self.typed, self.decode(row[1:]))) for row in self.settle(answers)]

    def typed(self, label: str) -> str | float:
        return parse_number(label)

    def interval(self, details: Sequence[Any]) -> tuple[Any, Any]:
        return details[0], details[1]

    def spell(self, cell: object) -> str:
        return spell_number(cell) if isinstance(cell, float) else str(cell)

    def score(self, truth: Floats, answers: Floats) -> float:
        return measures.pearson(truth, answers[:, 0].astype(np.float64))


@dataclass(frozen=True)
class Ranks(Numbers):
    """Encoded as their places, so that only their order counts."""

    kind = "ordinal"
    metric = "kappa"

    @classmethod
    def of(cls, labels: Sequence[str], order: Sequence[str] = ()) -> Self:
        names = sorted(set(labels), key=order.index if order else parse_number)
        return cls(names, cut_into_bands(cls(names).encode(labels)))

    def encode(self, labels: Sequence[str]) -> Floats:
        places = self._places(labels)
        return np.where(places < 0, np.nan, places)

    def decode(self, values: Floats) -> list[str]:
        return ["" if np.isnan(place) else self.names[int(place)] for place in values]

    def settle(self, answers: Floats) -> Floats:
        """The nearest rank, and the lowest and highest that its interval holds."""
        estimate, low, high = answers.T.astype(np.float64)
        nearest, slack = estimate.round(), 1e-4  # for the rounding of an archive
        ends = np.minimum(np.ceil(low - slack), nearest), np.maximum(np.floor(high + slack), nearest)
        return np.column_stack([nearest, *ends]).clip(0, len(self.names) - 1)

    def adopt(self, answers: Floats, source: Self) -> Floats:
        return np.interp(answers, np.arange(len(source.names)), self.encode(source.names))

    def typed(self, label: str) -> str | float:
        if not all(map(is_number, self.names)):
            return label
        return int(number) if (number := parse_number(label)).is_integer() else number

    def quantities(self, values: Floats) -> Floats:
        """Ranks that are words count 1, 2, 3 …"""
        if not all(map(is_number, self.names)):
            return values + 1
        return np.interp(values, np.arange(len(self.names)), list(map(parse_number, self.names)))

    def score(self, truth: Floats, answers: Floats) -> float:
        return measures.ccc(truth, self.choose(answers))
