from typing import Literal

from paraling.types import Count, NonNegative, Options


class ClusterOptions(Options, frozen=True):
    test_speakers: Literal["cluster", "known"]
    cluster_method: Literal["learned", "glr"]
    num_test_speakers: Count | Literal["auto"]

    @property
    def count(self) -> int | None:
        return None if self.num_test_speakers == "auto" else self.num_test_speakers


class StandardizeOptions(Options, frozen=True):
    standardize: Literal["auto", "global", "speaker"]
    standardize_clip: NonNegative
    speaker_shrinkage: bool
