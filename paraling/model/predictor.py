"""An exported model, ready for new audio."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Literal

import numpy as np

from paraling.classifiers.fusion import Fusion
from paraling.classifiers.system import Judgement, System
from paraling.corpus.data_dir import number_by_appearance
from paraling.errors import UserError
from paraling.features.base import Clip, batches
from paraling.formats.audio import Audio, AudioSource, read_audio
from paraling.formats.samples import SAMPLE_RATE
from paraling.formats.state import load_state, rebuild
from paraling.model.pipeline import Pipeline, Vectors
from paraling.model.store import read_manifest
from paraling.speakers.conditions import ConditionFinder
from paraling.speakers.finder import SpeakerFinder
from paraling.speakers.voices import Voices, find_voices, named_voices

BATCH = 32
SHORTEST_WINDOW = 0.1
OFFSET_IN_FORMAT_1 = 0.01  # those models learnt from audio with its small offsets left in
NO_TRANSCRIPTS = """This model learnt from supplied transcripts, and its score holds only with them.
Give them with --transcripts, or as `text` in Python. A model exported with the defaults makes its own."""


@dataclass(frozen=True)
class Prediction:
    label: str
    probabilities: dict[str, float]  # by class; they assume that all classes are equally common
    by_speaker: float = field(default=0, kw_only=True)  # from 0 to 1, how far it was standardised by its speaker


@dataclass(frozen=True)
class Window(Prediction):
    start: float  # seconds
    end: float


class Model:
    """Audio is a file's path or bytes, an open file, or an array, tensor or list of samples with its `rate` in Hz.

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
            if name in self.manifest.fused
        }
        self._alone, self._by_speaker = (
            rebuild(Fusion, load_state(self.folder / f"{name}.npz")) for name in ("fusion-global", "fusion")
        )
        for name in self._weighted(self._alone):  # loading takes most memory, so it comes before any audio
            self._pipeline.features(name)

    def clip_of(
        self, audio: Audio, rate: float | None = None, text: str | None = None, channel: int | None = None
    ) -> Clip:
        """Reads the audio at once, so that a fault in it is raised here."""
        clip = Clip("", AudioSource(""), text)
        clip.samples = read_audio(audio, rate, channel, OFFSET_IN_FORMAT_1 if self.manifest.format_version == 1 else 0)
        return clip

    def predict(self, audio: Audio, rate: float | None = None, text: str | None = None) -> Prediction:
        """One recording, judged alone. `text` is its transcript, for a model that reads one."""
        return next(self.judge_alone([self.clip_of(audio, rate, text)]))

    def predict_many(
        self,
        audios: Iterable[Audio],
        rate: float | None = None,
        speakers: Sequence[str] | Literal["cluster"] | None = None,
        texts: Sequence[str] | None = None,
    ) -> list[Prediction]:
        """Each judged alone; or, given a speaker for each or "cluster" to find them, standardised by speaker."""
        if isinstance(audios, str | bytes | os.PathLike):
            raise UserError("predict_many takes a list of recordings. One goes to predict.")
        if texts is not None and (isinstance(texts, str) or len(audios := list(audios)) != len(texts)):
            raise UserError("`texts` is a transcript for each recording.")
        clips = (self.clip_of(audio, rate, text) for audio, text in zip(audios, texts or repeat(None), strict=False))
        return list(self.judge_alone(clips)) if speakers is None else self.judge_by_speaker(clips, speakers)

    def predict_windows(self, audio: Audio, window: float, hop: float, rate: float | None = None) -> Iterator[Window]:
        """Along time, with each window judged alone. The last window ends with the recording."""
        if not SHORTEST_WINDOW <= window < np.inf or not 0.01 <= hop < np.inf:
            raise UserError(f"A window is at least {SHORTEST_WINDOW} s, and a hop at least 0.01 s.")
        samples = self.clip_of(audio, rate).samples
        length = min(round(window * SAMPLE_RATE), len(samples))
        starts = [*range(0, len(samples) - length, round(hop * SAMPLE_RATE)), len(samples) - length]
        answers = self.judge_alone(self.clip_of(samples[start : start + length], SAMPLE_RATE) for start in starts)
        for start, answer in zip(starts, answers, strict=True):
            yield Window(answer.label, answer.probabilities, start / SAMPLE_RATE, (start + length) / SAMPLE_RATE)

    def judge_alone(self, clips: Iterable[Clip]) -> Iterator[Prediction]:
        for batch in batches(clips, BATCH):
            yield from self._fuse(self._alone, self._vectors(batch, self._weighted(self._alone)), None)

    def judge_by_speaker(self, clips: Iterable[Clip], speakers: Sequence[str] | Literal["cluster"]) -> list[Prediction]:
        """`speakers` is read only once the clips have all come."""
        if isinstance(speakers, str) and speakers != "cluster":
            raise UserError('`speakers` is a name for each recording, or "cluster".')
        finder = self._finder if isinstance(speakers, str) else None
        conditions = self._conditions
        viewed = [*(finder.whitenings if finder else []), *(conditions.views if conditions else [])]
        names = dict.fromkeys([*self._weighted(self._by_speaker), *viewed])
        parts = [self._vectors(batch, names) for batch in batches(clips, BATCH)]
        if not parts:
            return []
        vectors = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        views = {name: vectors[name, "voice"] for name in viewed}
        if finder:
            return self._fuse(self._by_speaker, vectors, find_voices(views, finder, conditions))
        if len(speakers) != (count := len(next(iter(vectors.values())))):
            raise UserError(f"There are {count} recordings, and {len(speakers)} speaker names for them.")
        return self._fuse(self._by_speaker, vectors, named_voices(views, number_by_appearance(speakers), conditions))

    def _vectors(self, clips: list[Clip], names: Collection[str]) -> Vectors:
        if self.manifest.needs_transcripts and any(clip.text is None for clip in clips):
            raise UserError(NO_TRANSCRIPTS)
        return self._pipeline.vectors(clips, names)

    @cached_property
    def _conditions(self) -> ConditionFinder | None:
        if "conditions.npz" not in self.manifest.files or not any(
            system.adapts for name in self._weighted(self._by_speaker) for system in self._systems[name].values()
        ):
            return None
        return rebuild(ConditionFinder, load_state(self.folder / "conditions.npz"))

    @cached_property
    def _finder(self) -> SpeakerFinder | None:
        if "finder.npz" not in self.manifest.files:
            raise UserError(
                "This model cannot find speakers, as its experiment learnt no clustering. Name them instead."
            )
        return rebuild(SpeakerFinder, load_state(self.folder / "finder.npz"))

    def _weighted(self, fusion: Fusion) -> list[str]:
        return [name for name, weight in zip(self.manifest.fused, fusion.weights, strict=True) if weight]

    def _fuse(self, fusion: Fusion, vectors: Vectors, voices: Voices | None) -> list[Prediction]:
        count = len(next(iter(vectors.values())))
        posteriors = np.ones((len(fusion.weights), count, len(self.classes)), dtype=np.float32)
        by_speaker = np.zeros(posteriors.shape[:2])
        for name in self._weighted(fusion):
            judged = Judgement.mean(
                [system.judge(vectors[name, part], voices) for part, system in self._systems[name].items()]
            )
            place = self.manifest.fused.index(name)
            posteriors[place], by_speaker[place] = judged.posteriors, judged.by_speaker
        return [
            Prediction(self.classes[row.argmax()], dict(zip(self.classes, row.tolist(), strict=True)), by_speaker=share)
            for row, share in zip(fusion(posteriors), (fusion.weights @ by_speaker).tolist(), strict=True)
        ]
