"""A system's files in one fold: test posteriors, out-of-fold posteriors, and what was chosen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from paraling.classifiers.system import Point
from paraling.formats.archive import write_archive
from paraling.types import Floats


class Summary(msgspec.Struct):
    cv_uar: float
    test_speakers: str = "none"  # by which the test set was standardised: none, cluster or known
    chosen: list[Point] = []
    tried: list[Point] = []
    weights: dict[str, float] = {}
    by_speaker: float | None = None  # the share of the test set that was standardised so; None if it is not recorded
    by_conditions: float = 0  # and the share that was first standardised as one group of foreign conditions

    @property
    def share_by_speaker(self) -> float:
        return 0 if self.test_speakers == "none" else math.nan if self.by_speaker is None else self.by_speaker


def speakers_used(summaries: Iterable[Summary]) -> str:
    """By which test speakers any of them was standardised: none, cluster or known."""
    return "+".join(sorted({summary.test_speakers for summary in summaries} - {"none"})) or "none"


@dataclass(frozen=True)
class SystemFiles:
    folder: Path
    name: str

    @property
    def test(self) -> Path:
        return self.folder / f"{self.name}.test.scp"

    @property
    def cv(self) -> Path:
        return self.folder / f"{self.name}.cv.scp"

    @property
    def json(self) -> Path:
        return self.folder / f"{self.name}.json"

    def all(self) -> list[Path]:
        return [
            self.json,
            *(scp.with_suffix(suffix) for scp in (self.test, self.cv) for suffix in (".scp", ".ark")),
        ]

    def summary(self) -> Summary:
        return msgspec.json.decode(self.json.read_bytes(), type=Summary)

    def write(self, test: tuple[Sequence[str], Floats], cv: tuple[Sequence[str], Floats], summary: Summary) -> None:
        write_archive(self.test, zip(*test, strict=True))
        write_archive(self.cv, zip(*cv, strict=True))
        self.json.write_bytes(msgspec.json.format(msgspec.json.encode(summary)))
