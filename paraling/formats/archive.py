"""Kaldi archives of float matrices and vectors.

This is the only module that uses kaldiio, whose licence is for evaluation only. It calls the binary matrix
codec alone, because the higher-level readers unpickle entries and run commands.
"""

import os
import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Self

import numpy as np
from kaldiio import matio

from paraling.errors import UserError, some_of
from paraling.formats.tables import read_table, write_table
from paraling.types import Floats

LONGEST_KEY = 4096
ROWS_TO_SPARE = 3  # by which Kaldi lets a range pass the last row


class ArchiveWriter:
    """Writes an ark and, on leaving the `with` block, the scp of the same name."""

    def __init__(self, scp: Path) -> None:
        self.scp = scp
        self.ark = scp.with_suffix(".ark").absolute()
        self.locations: dict[str, str] = {}

    def __enter__(self) -> Self:
        self.file = self.ark.open("wb")
        return self

    def write(self, key: str, array: Floats) -> int:
        """Returns its offset."""
        if key.split() != [key] or key in self.locations:
            raise UserError(f"{key!r} cannot be an archive key: keys are unique and have no spaces.")
        if not np.isfinite(array).all():
            raise UserError(f"{key}: its values for {self.ark.name} are not all finite.")
        self.file.write(f"{key} ".encode())
        self.locations[key] = f"{self.ark}:{(offset := self.file.tell())}"
        matio.write_array(self.file, np.asarray(array, dtype=np.float32))
        return offset

    def __exit__(self, *exception: object) -> None:
        self.file.close()
        write_table(self.scp, self.locations)


def write_archive(scp: Path, entries: Iterable[tuple[str, Floats]]) -> None:
    with ArchiveWriter(scp) as writer:
        for key, array in entries:
            writer.write(key, array)


class _Exact:
    """A stream whose reads are never short: kaldiio would return a truncated vector without an error."""

    def __init__(self, file: IO[bytes], start: bytes) -> None:
        self.file, self.start = file, start

    def read(self, size: int) -> bytes:
        if size < 0:
            raise ValueError("a negative size")
        blocks, self.start = [self.start[:size]], self.start[size:]
        size -= len(blocks[0])
        while size:  # in blocks, as a damaged header may claim any size
            blocks.append(self.file.read(min(size, 1 << 24)))
            if not blocks[-1]:
                raise EOFError
            size -= len(blocks[-1])
        return b"".join(blocks)


def _read_text_entry(file: IO[bytes], start: bytes) -> Floats:
    lines = [start + (b"" if b"]" in start else file.readline())]
    if not lines[0].lstrip().startswith(b"["):
        raise ValueError("no opening bracket")
    while b"]" not in lines[-1]:
        lines.append(file.readline())
        if not lines[-1]:
            raise EOFError
    text = b"".join(lines).strip().strip(b"[]")
    rows = np.array([list(map(float, line.split())) for line in text.splitlines() if line.strip()])
    return rows if b"\n" in text else rows.ravel()


def _read_entry(file: IO[bytes], name: str, key: str) -> Floats:
    start = file.read(2)
    try:
        if start == b"PK":
            raise UserError(f"{name}: entry {key} is a pickle, which can run code and is never read.")
        if len(start) < 2:
            raise EOFError
        with np.errstate(all="ignore"):
            array = (
                matio.read_matrix_or_vector(_Exact(file, start)) if start == b"\0B" else _read_text_entry(file, start)
            )
            return array.astype(np.float32)
    except EOFError as error:
        raise UserError(f"{name}: truncated in entry {key}.") from error
    except (AssertionError, ValueError, struct.error) as error:
        raise UserError(f"{name}: entry {key} is not a matrix or vector of floats.") from error


def read_ark(file: IO[bytes], name: str) -> Iterator[tuple[str, Floats]]:
    """The entries of a binary or text archive, which may be a pipe."""
    key, seen = b"", set()
    while byte := file.read(1):
        if not byte.isspace():
            key += byte
            if len(key) > LONGEST_KEY:
                raise UserError(f"{name}: not a Kaldi archive.")
        elif key:
            text, key = key.decode(errors="replace"), b""
            if text in seen:
                raise UserError(f"{name}: it has two entries for {text}.")
            seen.add(text)
            yield text, _read_entry(file, name, text)
    if key:
        raise UserError(f"{name}: truncated in a key, or not a Kaldi archive.")


def _split_location(location: str) -> tuple[str, int, str | None]:
    """`file`, `file:offset`, or either with a range in brackets."""
    ranges = None
    if location.endswith("]") and "[" in location:
        location, _, ranges = location[:-1].rpartition("[")
    ark, _, offset = location.rpartition(":")
    return (ark, int(offset), ranges) if ark and offset.isdecimal() and len(offset) < 19 else (location, 0, ranges)


def _part(array: Floats, ranges: str, name: str) -> Floats:
    """Kaldi's `first:last` of the rows, and perhaps of the columns after a comma. `:` is all."""
    slices = []
    for text, size, spare in zip(ranges.split(","), array.shape, (ROWS_TO_SPARE, 0), strict=False):
        if text == ":":
            slices.append(slice(None))
        elif (match := re.fullmatch(r"(\d+):(\d+)", text)) and int(match[1]) <= int(match[2]) < size + spare:
            slices.append(slice(int(match[1]), int(match[2]) + 1))
    if len(slices) <= ranges.count(","):
        raise UserError(f"{name} has the shape {array.shape}, and so no range [{ranges}].")
    return array[tuple(slices)]


class Archive(Mapping[str, Floats]):
    """The entries of an scp, each read from its ark on demand."""

    def __init__(self, scp: Path, written_in: str | None = None) -> None:
        """`written_in` is where the scp and its arks lay, if they have been moved since."""
        self.scp = scp
        self.locations: dict[str, tuple[str, int, str | None]] = {}
        for key, location in read_table(scp).items():
            if location.endswith("|"):
                raise UserError(f"{scp}: expected `file.ark:offset` for {key}, but found {location!r}.")
            ark, offset, ranges = _split_location(location)
            if written_in and ark.startswith(written_in + os.sep):
                ark = str(scp.parent / os.path.relpath(ark, written_in))
            self.locations[key] = ark, offset, ranges

    def __iter__(self) -> Iterator[str]:
        return iter(self.locations)

    def __len__(self) -> int:
        return len(self.locations)

    def __contains__(self, key: object) -> bool:
        return key in self.locations

    def __getitem__(self, key: str) -> Floats:
        ark, offset, ranges = self.locations[key]
        with open(ark, "rb") as file:
            file.seek(offset)
            array = _read_entry(file, ark, key)
        return array if ranges is None else _part(array, ranges, f"{self.scp}: {key}")

    def arks(self) -> list[Path]:
        return [Path(ark) for ark in sorted({ark for ark, *_ in self.locations.values()})]

    def select(self, keys: Sequence[str]) -> Iterator[Floats]:
        if missing := [key for key in keys if key not in self]:
            raise UserError(f"{self.scp} lacks {some_of(missing)}. Run the stage that makes it again.")
        return (self[key] for key in keys)

    def stack(self, keys: Sequence[str]) -> Floats:
        """Utterance vectors as the rows of a matrix."""
        rows = np.empty((len(keys), len(next(iter(self.values()), ()))), dtype=np.float32)
        for row, key, vector in zip(rows, keys, self.select(keys), strict=True):
            if vector.shape != row.shape:
                raise UserError(f"{self.scp}: {key} has the shape {vector.shape}, not that of a vector of {len(row)}.")
            row[:] = vector
        return rows
