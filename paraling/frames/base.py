"""An utterance, and the interface of whatever computes features from one without having been fitted."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from paraling.errors import UserError
from paraling.formats.audio import AudioSource
from paraling.formats.samples import SAMPLE_RATE
from paraling.types import Floats, Options, State

FrameKind = Literal["mfcc", "fbank", "lld"]
Outputs = dict[str, Floats | list[str]]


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


class Configured:
    """Something that works by a group of options."""

    options_type: ClassVar[type[Options]] = Options
    needs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, options: Any, name: str = "") -> None:
        self.options, self.name = options, name

    def packages(self) -> tuple[str, ...]:
        """The optional packages that it needs with these options."""
        return self.needs

    def pretrained(self) -> tuple[str, ...]:
        """The options that name the pretrained models that it may load."""
        return ()

    def own_options(self) -> tuple[str, ...]:
        """Those that are not the experiment's, as the model of a second encoder is not."""
        return ()

    def with_options(self, options: Options) -> Self:
        return type(self)(options, self.name)


class Extractor(Configured, ABC):
    """Features that need no fitting: a matrix of frames (stage 2) or one vector (stage 3)."""

    batch: ClassVar[int] = 1  # the most clips that `extract_many` should get
    cost: ClassVar[float] = 3  # seconds on one core for an hour of audio, roughly
    precomputes: ClassVar[bool] = False  # whether `precomputed` is worth keeping
    reads_text: ClassVar[bool] = False  # if the corpus has transcripts
    licence: ClassVar[str] = ""  # any limit on the use of a model that is built on it

    def precomputed(self) -> State:
        """What takes `prepare` long to work out."""
        return {}

    def restore(self, precomputed: State) -> None:
        """Before `prepare`, to spare it that work."""

    def prepare(self) -> None:
        """Load what all utterances share, so that a failure is not blamed on one of them."""

    @abstractmethod
    def extract(self, clip: Clip) -> Outputs:
        """The features as "feats", and by-products: an array, or lines of text that will each follow the clip's id."""

    def extract_many(self, clips: list[Clip]) -> list[Outputs]:
        return [self.extract(clip) for clip in clips]

    def files(self) -> list[Path]:
        """Files other than the audio on which the features depend."""
        return []

    def pretrained_for(self, clips: Iterable[Clip]) -> tuple[str, ...]:
        """Those of `pretrained` that these clips need."""
        return self.pretrained()

    def identity(self, clip: Clip) -> object:
        """What a clip's features depend on, beside its audio."""
        return clip.text if self.reads_text else None

    def trained_on(self) -> set[str]:
        """Checksums of the user's audio from which the extractor has learnt, and which no test set may hold."""
        return set()

    def columns(self) -> dict[str, list[str]]:
        """Column names, for the outputs that have them."""
        return {}


def require_packages(users: Iterable[Configured]) -> None:
    if missing := sorted({name for each in users for name in each.packages() if not find_spec(name)}):
        raise UserError(
            f"This needs optional packages. Install them: {sys.executable} -m pip install {' '.join(missing)}"
        )
