"""The user's own vectors, one an utterance, from an scp, an ark or a table."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from paraling.errors import UserError, some_of
from paraling.features.base import Clip, Extractor, Outputs
from paraling.formats.archive import Archive, read_ark
from paraling.formats.sheets import column_key, read_vectors
from paraling.types import Bools, Floats, Options, PathText


class CustomOptions(Options, frozen=True):
    custom_feats: PathText


class Custom(Extractor):
    options_type = CustomOptions
    options: CustomOptions
    voice = "feats"

    @property
    def path(self) -> Path:
        return Path(self.options.custom_feats)

    def takes_new_audio(self) -> bool:
        return False

    def files(self) -> list[Path]:
        if not self.path.is_file():
            raise UserError("The stream `custom` needs --custom-feats to name an scp, an ark or a table that exists.")
        return [self.path, *(Archive(self.path).arks() if self.path.suffix.lower() == ".scp" else [])]

    @cached_property
    def _content(self) -> tuple[Mapping[str, Floats], list[str]]:
        """The vectors, and the names of their columns if the file has any."""
        if self.path.suffix.lower() == ".scp":
            return Archive(self.path), []
        if self.path.suffix.lower() == ".ark":
            with self.path.open("rb") as file:
                return dict(read_ark(file, str(self.path))), []
        return read_vectors(self.path)

    @property
    def vectors(self) -> Mapping[str, Floats]:
        return self._content[0]

    def refuse_labels(self, labels: Mapping[str, Mapping[str, str]]) -> None:
        self.files()
        names = self._content[1]
        for target, label_of in labels.items():
            found = [name for name in names if column_key(name) == column_key(target)]
            found = found or [names[column] if names else str(column + 1) for column in self._recodings(label_of)]
            if found:
                raise UserError(
                    f"{self.path}: its column {some_of(found)} holds the target {target}, "
                    "which would become a feature. Remove it."
                )

    def _recodings(self, label_of: Mapping[str, str]) -> list[int]:
        """The columns that have one value in each class, and not the same in all."""
        first: dict[str, Floats] = {}
        steady: Bools | bool = True
        for key, label in label_of.items():
            try:
                vector = self._vector(key)
            except UserError as error:
                raise UserError(f"utterance {key}: {error}") from error
            steady &= first.setdefault(label, vector) == vector
        if len(label_of) < 2 * len(first):  # too few to tell
            return []
        return np.flatnonzero(steady & (np.ptp(list(first.values()), axis=0) > 0)).tolist()

    def prepare(self) -> None:
        _ = self.vectors

    @cached_property
    def _width(self) -> int:
        return self.vectors[next(iter(self.vectors))].shape[-1]

    def _vector(self, key: str) -> Floats:
        """A matrix of frames is pooled by its mean."""
        if key not in self.vectors:
            raise UserError(f"{self.path} has no entry with this id. The ids are those of data/all/utt2spk.")
        values = self.vectors[key]
        if values.shape[-1] != self._width or not values.size:
            raise UserError(
                f"its entry in {self.path} has the shape {values.shape}, and the first has {self._width} columns."
            )
        return values.reshape(-1, self._width).mean(axis=0)

    def extract(self, clip: Clip) -> Outputs:
        return {"feats": self._vector(clip.key)}
