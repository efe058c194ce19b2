"""Kaldi archives of float matrices and vectors.

This is the only module that uses kaldiio, whose licence is for evaluation only. It calls the binary matrix
codec alone, because the higher-level readers unpickle entries and run commands.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from kaldiio import matio

from paraling.errors import UserError, some_of
from paraling.formats.tables import read_table, write_table
from paraling.types import Floats


class ArchiveWriter:
    """Writes an ark and, on leaving the `with` block, the scp of the same name."""

    def __init__(self, scp: Path) -> None:
        self.scp = scp
        self.ark = scp.with_suffix(".ark").absolute()
        self.locations: dict[str, str] = {}

    def __enter__(self) -> Self:
        self.file = self.ark.open("wb")
        return self

    def write(self, key: str, array: Floats) -> None:
        if key.split() != [key] or key in self.locations:
            raise UserError(f"{key!r} cannot be an archive key: keys are unique and have no spaces.")
        if not np.isfinite(array).all():
            raise UserError(f"{key}: its values for {self.ark.name} are not all finite.")
        self.file.write(f"{key} ".encode())
        self.locations[key] = f"{self.ark}:{self.file.tell()}"
        matio.write_array(self.file, np.asarray(array, dtype=np.float32))

    def __exit__(self, *exception: object) -> None:
        self.file.close()
        write_table(self.scp, self.locations)


def write_archive(scp: Path, entries: Iterable[tuple[str, Floats]]) -> None:
    with ArchiveWriter(scp) as writer:
        for key, array in entries:
            writer.write(key, array)


class Archive(Mapping[str, Floats]):
    """The entries of an scp, each read from its ark on demand."""

    def __init__(self, scp: Path) -> None:
        self.scp = scp
        self.locations: dict[str, tuple[str, int]] = {}
        for key, location in read_table(scp).items():
            ark, _, offset = location.rpartition(":")
            if not ark or not offset.isdecimal():
                raise UserError(f"{scp}: expected `file.ark:offset` for {key}, but found {location!r}.")
            self.locations[key] = ark, int(offset)

    def __iter__(self) -> Iterator[str]:
        return iter(self.locations)

    def __len__(self) -> int:
        return len(self.locations)

    def __contains__(self, key: object) -> bool:
        return key in self.locations

    def __getitem__(self, key: str) -> Floats:
        ark, offset = self.locations[key]
        with open(ark, "rb") as file:
            file.seek(offset)
            try:
                array, size = matio.read_matrix_or_vector(file, return_size=True)
                # A truncated vector comes back shorter, without an error.
                whole = array.ndim == 2 or file.tell() == offset + size
            except (AssertionError, ValueError, struct.error):
                whole = False
        if not whole:
            raise UserError(f"{ark}: entry {key} is truncated, or is not a binary matrix or vector.")
        return array.astype(np.float32)

    def arks(self) -> list[Path]:
        return [Path(ark) for ark in sorted({ark for ark, _ in self.locations.values()})]

    def select(self, keys: Sequence[str]) -> Iterator[Floats]:
        if missing := [key for key in keys if key not in self]:
            raise UserError(f"{self.scp} lacks {some_of(missing)}. Run the stage that makes it again.")
        return (self[key] for key in keys)

    def stack(self, keys: Sequence[str]) -> Floats:
        """Utterance vectors as the rows of a matrix."""
        return np.stack(list(self.select(keys)))
