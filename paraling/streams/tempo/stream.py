"""The `tempo` stream. Its phones are kept beside the features, as phones.ctm."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from paraling.errors import UserError
from paraling.formats.phones import Phone, ctm_marks
from paraling.formats.state import load_state
from paraling.frames.base import Clip, Outputs
from paraling.networks.compute import NetworkOptions
from paraling.networks.pretrained import model_files
from paraling.streams.base import ExtractedStream
from paraling.streams.tempo.alignments import Alignments, LabelOptions, alignment_files
from paraling.streams.tempo.measures import COLUMNS, tempo_features
from paraling.types import NOT_EMPTY, NonNegative, PathText


class TempoOptions(NetworkOptions, frozen=True):
    tempo_phones: PathText
    tempo_recognizer: PathText
    tempo_model: PathText
    tempo_features: Annotated[tuple[Literal["rates", "silent", "filled", "either"], ...], NOT_EMPTY]
    tempo_shortest_pause: NonNegative
    phone_tier: str
    silence_labels: tuple[str, ...]
    filler_labels: tuple[str, ...]
    filler_words: tuple[str, ...]


class Tempo(ExtractedStream):
    options_type = TempoOptions
    options: TempoOptions
    cost = 100
    telling_columns = ("speech_tempo", "articulation_rate", "pause_duration_rate_silent", "pause_frequency_filled")

    def takes_new_audio(self) -> bool:
        return not self.options.tempo_phones

    def packages(self) -> tuple[str, ...]:
        return ("transformers",) if self.pretrained() else ()

    def pretrained(self) -> tuple[str, ...]:
        return () if self.options.tempo_phones or self.options.tempo_recognizer else ("tempo_model",)

    def identity(self, clip: Clip) -> object:
        """Supplied phones are found by these."""
        if not self.options.tempo_phones:
            return None
        return clip.ids, clip.recording, os.fsencode(clip.source.location)

    @property
    def _recognizer_file(self) -> Path:
        return Path(self.options.tempo_recognizer, "recognizer.npz")

    def files(self) -> list[Path]:
        if self.options.tempo_phones and self.options.tempo_recognizer:
            raise UserError("Give either --tempo-phones or --tempo-recognizer, not both.")
        if self.options.tempo_phones:
            return alignment_files(Path(self.options.tempo_phones))
        return [self._recognizer_file] if self.options.tempo_recognizer else model_files(self.options.tempo_model)

    def trained_on(self) -> set[str]:
        return set(load_state(self._recognizer_file)["checksums"].tolist()) if self.options.tempo_recognizer else set()

    @cached_property
    def phones_of(self) -> Callable[[Clip], list[Phone]]:
        if self.options.tempo_phones:
            labels = LabelOptions(*(getattr(self.options, name) for name in LabelOptions.__struct_fields__))
            return Alignments(Path(self.options.tempo_phones), labels)
        recognize: Callable[..., list[Phone]]
        if self.options.tempo_recognizer:
            from paraling.streams.tempo.recognizer import Recognizer

            recognize = Recognizer(load_state(self._recognizer_file), self.options)
        else:
            from paraling.streams.tempo.pretrained import PretrainedPhones

            recognize = PretrainedPhones(self.options.tempo_model, self.options)
        return lambda clip: recognize(clip.samples)

    def prepare(self) -> None:
        _ = self.phones_of

    def columns(self) -> dict[str, list[str]]:
        groups = ["rates", "rates", *(name.rpartition("_")[2] for name in COLUMNS[2:])]
        return {
            "feats": [name for name, group in zip(COLUMNS, groups, strict=True) if group in self.options.tempo_features]
        }

    def extract(self, clip: Clip) -> Outputs:
        phones = self.phones_of(clip)
        features = tempo_features(phones, self.options.tempo_shortest_pause)
        wanted = [COLUMNS.index(name) for name in self.columns()["feats"]]
        return {"feats": features[wanted], "phones.ctm": ctm_marks(phones)}
