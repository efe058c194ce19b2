"""An exported model, ready for new audio."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from paraling.classifiers.fusion import Fusion
from paraling.classifiers.system import System
from paraling.corpus.data_dir import number_by_appearance
from paraling.errors import UserError
from paraling.features.base import Clip, batches
from paraling.formats.audio import SAMPLE_RATE, AudioSource, from_array
from paraling.formats.state import load_state, rebuild
from paraling.model.pipeline import Pipeline, Vectors
from paraling.model.store import read_manifest
from paraling.speakers.finder import SpeakerFinder
from paraling.types import Ints

Audio = str | os.PathLike[str] | NDArray[Any]
BATCH = 32
SHORTEST_WINDOW = 0.1


@dataclass(frozen=True)
class Prediction:
    label: str
    probabilities: dict[str, float]  # by class; they assume that all classes are equally common


@dataclass(frozen=True)
class Window(Prediction):
    start: float  # seconds
    end: float


def clip_of(audio: Audio, rate: float | None = None) -> Clip:
    """Reads the audio at once, so that a fault in it is raised here."""
    clip = Clip("", AudioSource("" if isinstance(audio, np.ndarray) else os.fspath(audio), is_file=True))
    clip.samples = from_array(audio, rate) if isinstance(audio, np.ndarray) else clip.source.read()
    return clip


class Model:
    """Audio is a file's path, or an array of samples (× channels) with its `rate` in Hz.

    A fault in the model or the audio raises `paraling.UserError`, and a file that cannot be opened `OSError`.
    """

    def __init__(self, folder: str | os.PathLike[str], device: Literal["auto", "cpu", "cuda"] = "auto") -> None:
        self.folder = Path(folder).absolute()
        self.manifest = read_manifest(self.folder)
        self.classes: list[str] = self.manifest.classes
        self._pipeline = Pipeline(self.folder, self.manifest, device)
        self._systems = {
            name: rebuild(dict[str, System], load_state(self.folder / name / "svm.npz"))
            for name in self.manifest.streams
        }
        self._alone, self._by_speaker = (
            rebuild(Fusion, load_state(self.folder / f"{name}.npz")) for name in ("fusion-global", "fusion")
        )
        for name in self._weighted(self._alone):  # loading takes most memory, so it comes before any audio
            self._pipeline.features(name)

    def predict(self, audio: Audio, rate: float | None = None) -> Prediction:
        """One recording, judged alone."""
        return next(self.judge_alone([clip_of(audio, rate)]))

    def predict_many(
        self,
        audios: Iterable[Audio],
        rate: float | None = None,
        speakers: Sequence[str] | Literal["cluster"] | None = None,
    ) -> list[Prediction]:
        """Each judged alone; or, given a speaker for each or "cluster" to find them, standardised by speaker."""
        clips = (clip_of(audio, rate) for audio in audios)
        return list(self.judge_alone(clips)) if speakers is None else self.judge_by_speaker(clips, speakers)

    def predict_windows(self, audio: Audio, window: float, hop: float, rate: float | None = None) -> Iterator[Window]:
        """Along time, with each window judged alone. The last window ends with the recording."""
        if not SHORTEST_WINDOW <= window < np.inf or not 0.01 <= hop < np.inf:
            raise UserError(f"A window is at least {SHORTEST_WINDOW} s, and a hop at least 0.01 s.")
        samples = clip_of(audio, rate).samples
        length = min(round(window * SAMPLE_RATE), len(samples))
        starts = [*range(0, len(samples) - length, round(hop * SAMPLE_RATE)), len(samples) - length]
        answers = self.judge_alone(clip_of(samples[start : start + length], SAMPLE_RATE) for start in starts)
        for start, answer in zip(starts, answers, strict=True):
            yield Window(answer.label, answer.probabilities, start / SAMPLE_RATE, (start + length) / SAMPLE_RATE)

    def judge_alone(self, clips: Iterable[Clip]) -> Iterator[Prediction]:
        for batch in batches(clips, BATCH):
            yield from self._fuse(self._alone, self._pipeline.vectors(batch, self._weighted(self._alone)), None)

    def judge_by_speaker(self, clips: Iterable[Clip], speakers: Sequence[str] | Literal["cluster"]) -> list[Prediction]:
        """`speakers` is read only once the clips have all come."""
        if isinstance(speakers, str) and speakers != "cluster":
            raise UserError('`speakers` is a name for each recording, or "cluster".')
        finder = self._finder if isinstance(speakers, str) else None
        names = dict.fromkeys([*self._weighted(self._by_speaker), *(finder.whitenings if finder else [])])
        parts = [self._pipeline.vectors(batch, names) for batch in batches(clips, BATCH)]
        if not parts:
            return []
        vectors = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        found = (
            finder.find({name: vectors[name, "voice"] for name in finder.whitenings})
            if finder
            else number_by_appearance(speakers)
        )
        if len(found) != (count := len(next(iter(vectors.values())))):
            raise UserError(f"There are {count} recordings, and {len(found)} speaker names for them.")
        return self._fuse(self._by_speaker, vectors, found)

    @cached_property
    def _finder(self) -> SpeakerFinder | None:
        if "finder.npz" not in self.manifest.files:
            raise UserError(
                "This model cannot find speakers, as its experiment learnt no clustering. Name them instead."
            )
        return rebuild(SpeakerFinder, load_state(self.folder / "finder.npz"))

    def _weighted(self, fusion: Fusion) -> list[str]:
        return [name for name, weight in zip(self.manifest.fused, fusion.weights, strict=True) if weight]

    def _fuse(self, fusion: Fusion, vectors: Vectors, speakers: Ints | None) -> list[Prediction]:
        count = len(next(iter(vectors.values())))
        posteriors = np.ones((len(fusion.weights), count, len(self.classes)), dtype=np.float32)
        for name in self._weighted(fusion):
            by_part = [system.posteriors(vectors[name, part], speakers) for part, system in self._systems[name].items()]
            posteriors[self.manifest.fused.index(name)] = np.mean(by_part, axis=0)
        return [
            Prediction(self.classes[row.argmax()], dict(zip(self.classes, row.tolist(), strict=True)))
            for row in fusion(posteriors)
        ]
