"""Which degraded copies an utterance gets. That follows from its audio alone, and never from its id or label."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import xxhash
from msgspec import Meta

from paraling.errors import UserError
from paraling.formats.audio_files import list_folder
from paraling.frames.base import Clip
from paraling.frames.degradation import DEGRADATIONS, Degradation, Degrader
from paraling.types import NOT_EMPTY, Floats, Natural, Options, PathText

ENOUGH_COPIES = 240  # in all, to learn from and to score each kind


def _audio_in(option: str, path: str) -> list[str]:
    if not path or Path(path).is_file():
        return [path] if path else []
    if not Path(path).is_dir() or not (files := list_folder(Path(path)).audio):
        raise UserError(f"{option}: there is no audio at {path}. Give a file, or a folder of them.")
    return list(map(str, files))


class AugmentOptions(Options, frozen=True):
    augment: bool
    augment_kinds: Annotated[tuple[Degradation, ...], NOT_EMPTY]
    augment_copies: Annotated[int, Meta(ge=1, le=len(DEGRADATIONS))] | Literal["auto"]
    augment_noises: PathText
    augment_rooms: PathText
    augment_seed: Natural

    def count(self, utterances: int) -> int:
        """The copies of each, for a training set of that many."""
        wanted = -(-ENOUGH_COPIES // utterances) if self.augment_copies == "auto" else self.augment_copies
        return min(wanted, len(self.augment_kinds)) if self.augment else 0

    def degrader(self) -> Degrader:
        return Degrader(
            _audio_in("--augment-noises", self.augment_noises), _audio_in("--augment-rooms", self.augment_rooms)
        )

    def plan(self, checksum: str, copy: int) -> tuple[Degradation, int]:
        """The kind and the seed of an utterance's copy with that number. Its copies take the kinds in turn."""
        kinds = [kind for kind in DEGRADATIONS if kind in self.augment_kinds]
        drawn = xxhash.xxh3_64_intdigest(f"{checksum} {self.augment_seed}".encode())
        return kinds[(drawn + copy) % len(kinds)], drawn


@dataclass(kw_only=True)
class DegradedClip(Clip):
    kind: Degradation
    seed: int
    degrader: Degrader = field(repr=False)

    @cached_property
    def samples(self) -> Floats:
        rng = np.random.default_rng([self.seed, DEGRADATIONS.index(self.kind)])
        return self.degrader(self.source.read(), self.kind, rng)
