"""The user's own vectors, one an utterance, from an scp, an ark or a table."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from paraling.errors import UserError, some_of
from paraling.formats.archive import Archive, read_ark
from paraling.formats.audio_files import folded
from paraling.formats.cells import column_key, is_number, parse_number
from paraling.formats.vectors import read_vectors
from paraling.frames.base import Clip, Outputs
from paraling.frames.moments import mean_and_scale
from paraling.streams.base import ExtractedStream
from paraling.types import Bools, Floats, Options, PathText


class CustomOptions(Options, frozen=True):
    custom_feats: PathText


def _as_path(name: str) -> str:
    """Without the leading `/` or `../`, so that it is the end of the file's full path."""
    parts = os.path.normpath(folded(name).replace("\\", "/")).split("/")
    return "/".join(part for part in parts if part not in ("", ".."))


def _endings(location: str) -> Iterator[str]:
    """Of a file's path, the longest first, with and without its suffix."""
    for path in dict.fromkeys([location, os.path.realpath(location)]):
        parts = _as_path(path).split("/")
        for ending in ("/".join(parts[first:]) for first in range(len(parts))):
            yield from (ending, os.path.splitext(ending)[0])


class Custom(ExtractedStream):
    options_type = CustomOptions
    options: CustomOptions
    voice = "feats"

    @property
    def path(self) -> Path:
        return Path(self.options.custom_feats)

    def takes_new_audio(self) -> bool:
        return False

    def identity(self, clip: Clip) -> object:
        return clip.ids, os.fsencode(clip.source.location)

    def files(self) -> list[Path]:
        if not self.path.is_file():
            raise UserError("The stream `custom` needs --custom-feats to name an scp, an ark or a table that exists.")
        return [self.path, *(Archive(self.path).arks() if self.path.suffix.lower() == ".scp" else [])]

    @cached_property
    def _content(self) -> tuple[Mapping[Any, Floats], list[str]]:
        """The vectors, and the names of their columns if the file has any."""
        if self.path.suffix.lower() == ".scp":
            return Archive(self.path), []
        if self.path.suffix.lower() == ".ark":
            with self.path.open("rb") as file:
                return dict(read_ark(file, str(self.path))), []
        table = read_vectors(self.path)
        return table.vectors, table.columns

    @cached_property
    def _entries(self) -> tuple[dict[tuple[str, int | None], Any], dict[tuple[str, int | None], Any]]:
        """Each entry's key by its name and start: as it is spelt, and as a path."""
        spelt = {(key, None) if isinstance(key, str) else key: key for key in self._content[0]}
        return spelt, {(_as_path(name), start): key for (name, start), key in spelt.items()}

    def _entry(self, clip: Clip) -> Any:
        spelt, paths = self._entries
        starts = None, round(1000 * clip.source.start)
        for names, entries in (clip.ids, spelt), (_endings(clip.source.location), paths):
            if found := next(((name, at) for name in names for at in starts if (name, at) in entries), None):
                return entries[found]
        raise UserError(f"{self.path} has no entry with its id, as in data/all/utt2spk, or with its file's path.")

    def check(self, clips: list[Clip], labels: Mapping[str, Mapping[str, str]]) -> None:
        if not self.path.is_file():  # it may be made after stage 1, which gives the ids
            return
        self.prepare()
        vectors, faults = {}, []
        users: dict[Any, str] = {}
        for clip in clips:
            try:
                vectors[clip.key] = self._vector(clip)
                if (first := users.setdefault(self._entry(clip), clip.key)) != clip.key:
                    raise UserError(f"it would share an entry of {self.path} with {first}. Give fuller paths, or ids.")
            except UserError as error:
                faults.append(f"utterance {clip.key}: {error}")
        if faults:
            raise UserError(some_of(faults, 10, "\n"))
        names = self._content[1]
        for target, label_of in labels.items():
            found = [name for name in names if column_key(name) == column_key(target)]
            columns = _recodings(vectors, label_of) or _rescalings(vectors, label_of)
            found = found or [names[at] if names else str(at + 1) for at in columns]
            if found:
                raise UserError(
                    f"{self.path}: its column {some_of(found)} holds the target {target}, "
                    "which would become a feature. Remove it."
                )

    def prepare(self) -> None:
        _ = self._entries

    @cached_property
    def _width(self) -> int:
        return next(iter(self._content[0].values())).shape[-1]

    def _vector(self, clip: Clip) -> Floats:
        """A matrix of frames is pooled by its mean."""
        values = self._content[0][self._entry(clip)]
        if values.shape[-1] != self._width or not values.size:
            raise UserError(
                f"its entry in {self.path} has the shape {values.shape}, and the first has {self._width} columns."
            )
        vector = values.reshape(-1, self._width).mean(axis=0)
        if len(bad := np.flatnonzero(~(np.abs(vector) <= np.finfo(np.float32).max))):
            raise UserError(f"column {bad[0] + 1} of its entry in {self.path} is not a finite number.")
        return vector

    def extract(self, clip: Clip) -> Outputs:
        return {"feats": self._vector(clip)}


def _rescalings(vectors: Mapping[str, Floats], label_of: Mapping[str, str]) -> list[int]:
    """The columns that are a target of numbers, in any unit."""
    keys = sorted(label_of)[:: 1 + len(label_of) // 1000]
    if len(keys) < 10 or not all(is_number(label_of[key]) for key in keys):
        return []
    rows = np.array([[parse_number(label_of[key]), *vectors[key]] for key in keys])
    mean, scale = mean_and_scale(rows)
    scaled = (rows - mean) * scale
    return np.flatnonzero(np.abs(scaled[:, 0] @ scaled[:, 1:]) > 0.9999 * len(keys)).tolist()


def _recodings(vectors: Mapping[str, Floats], label_of: Mapping[str, str]) -> list[int]:
    """The columns that have one value in each class, and not the same in all."""
    first: dict[str, Floats] = {}
    steady: Bools | bool = True
    for key, label in label_of.items():
        steady &= first.setdefault(label, vectors[key]) == vectors[key]
    if len(label_of) < 2 * len(first):  # too few to tell
        return []
    return np.flatnonzero(steady & (np.ptp(list(first.values()), axis=0) > 0)).tolist()
