"""The user's own vectors, one an utterance, from an scp, an ark or a table."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from paraling.errors import UserError
from paraling.features.base import Clip, Extractor, Outputs
from paraling.formats.archive import Archive, read_ark
from paraling.formats.sheets import read_vectors
from paraling.types import Floats, Options, PathText


class CustomOptions(Options, frozen=True):
    custom_feats: PathText


class Custom(Extractor):
    options_type = CustomOptions
    options: CustomOptions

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
    def vectors(self) -> Mapping[str, Floats]:
        if self.path.suffix.lower() == ".scp":
            return Archive(self.path)
        if self.path.suffix.lower() == ".ark":
            with self.path.open("rb") as file:
                return dict(read_ark(file, str(self.path)))
        return read_vectors(self.path)

    def prepare(self) -> None:
        _ = self.vectors

    def extract(self, clip: Clip) -> Outputs:
        """A matrix of frames is pooled by its mean."""
        if clip.key not in self.vectors:
            raise UserError(f"{self.path} has no entry with this id. The ids are those of data/all/utt2spk.")
        values, width = self.vectors[clip.key], self.vectors[next(iter(self.vectors))].shape[-1]
        if values.shape[-1] != width or not values.size:
            raise UserError(
                f"its entry in {self.path} has the shape {values.shape}, and the first has {width} columns."
            )
        return {"feats": values.reshape(-1, width).mean(axis=0)}
