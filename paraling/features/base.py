"""The kinds of feature. Each stream implements one of them, and is listed in `registry`."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from paraling.errors import UserError
from paraling.formats.audio import AudioSource
from paraling.formats.samples import SAMPLE_RATE
from paraling.types import Floats, Options, State

FrameKind = Literal["mfcc", "fbank", "lld"]
Outputs = dict[str, Floats | str]
POSTERIORS = "posteriors"  # the frame DNNs' output, as the input of a fitted stream


class FrameOptions(Options, frozen=True):
    frames: tuple[FrameKind, ...]


@dataclass
class Clip:
    """One utterance, without its speaker or labels. The audio is decoded on first use."""

    key: str
    source: AudioSource
    text: str | None = None
    recording: str = ""  # its id in wav.scp
    given_id: str = ""  # its id in the corpus, if that had to change

    @property
    def ids(self) -> list[str]:
        """Those by which the user's files may know it."""
        return [self.key, self.given_id] if self.given_id else [self.key]

    @cached_property
    def samples(self) -> Floats:
        return self.source.read()


def batches(clips: Iterable[Clip], most: int) -> Iterator[list[Clip]]:
    """Up to `most` clips, and not much over five minutes of audio, at a time."""
    batch: list[Clip] = []
    for clip in clips:
        batch.append(clip)
        if len(batch) == most or sum(len(each.samples) for each in batch) > 300 * SAMPLE_RATE:
            yield batch
            batch = []
    if batch:
        yield batch


class Features:
    options_type: ClassVar[type[Options]] = Options
    needs: ClassVar[tuple[str, ...]] = ()
    voice: ClassVar[str | None] = None  # an output that also helps to tell speakers apart
    reads_text: ClassVar[bool] = False

    def __init__(self, options: Any) -> None:
        self.options = options

    def packages(self) -> tuple[str, ...]:
        """The optional packages that it needs with these options."""
        return self.needs

    def leanings(self, classes: int) -> Floats | None:
        """Features × classes: which class each speaks for, if they were learnt from the labels."""
        return None

    def takes_new_audio(self) -> bool:
        """Whether audio alone is enough, as it must be for an exported model."""
        return True


class Extractor(Features, ABC):
    """Features that need no fitting: a matrix of frames (stage 2) or one vector (stage 3)."""

    batch: ClassVar[int] = 1  # the most clips that `extract_many` should get
    cost: ClassVar[float] = 3  # seconds on one core for an hour of audio, roughly
    precomputes: ClassVar[bool] = False  # whether `precomputed` is worth keeping in an exported model

    def precomputed(self) -> State:
        """What takes `prepare` long to work out."""
        return {}

    def restore(self, precomputed: State) -> None:
        """Before `prepare`, to spare it that work."""

    def prepare(self) -> None:
        """Load what all utterances share, so that a failure is not blamed on one of them."""

    @abstractmethod
    def extract(self, clip: Clip) -> Outputs:
        """The features as "feats", and by-products: an array goes to an archive, text to a file."""

    def extract_many(self, clips: list[Clip]) -> list[Outputs]:
        return [self.extract(clip) for clip in clips]

    def files(self) -> list[Path]:
        """Files other than the audio on which the features depend."""
        return []

    def trained_on(self) -> set[str]:
        """Checksums of the user's audio from which the extractor has learnt, and which no test set may hold."""
        return set()

    def check(self, clips: list[Clip], labels: Mapping[str, Mapping[str, str]]) -> None:
        """Stops if features that the user supplies are unfit, or hold a target.

        `labels` is by target and training utterance.
        """

    def columns(self) -> dict[str, list[str]]:
        """Column names, for the outputs that have them."""
        return {}


class ByProduct(Features):
    """A stream that a frame extractor computes in the same pass."""

    frames: ClassVar[FrameKind]
    output: ClassVar[str]


class FittedStream(Features, ABC):
    """Frames pooled into one vector by something that is fitted on a fold's training set (stage 6)."""

    size_option: ClassVar[str] = ""  # the option that lists the sizes

    @property
    @abstractmethod
    def frames(self) -> str:
        """A kind of frame, or POSTERIORS."""

    def sizes(self) -> tuple[int, ...]:
        """Sizes for cross-validation to choose from. Empty if there is nothing to choose."""
        return getattr(self.options, self.size_option) if self.size_option else ()

    def cost(self, size: int) -> float:
        """Seconds on one core for an hour of audio, roughly."""
        return 1

    def fit(self, utterances: Iterable[Floats], size: int, rng: np.random.Generator) -> State:
        """`utterances` streams the training set's frames, which need not fit in memory."""
        return {}

    @abstractmethod
    def pooler(self, state: State) -> Callable[[Floats], Floats]:
        """A function from one utterance's frames to its vector."""


def require_packages(features: Iterable[Features]) -> None:
    if missing := sorted({name for each in features for name in each.packages() if not find_spec(name)}):
        raise UserError(
            f"This needs optional packages. Install them: {sys.executable} -m pip install {' '.join(missing)}"
        )
