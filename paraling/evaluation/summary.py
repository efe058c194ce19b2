"""What a system chose in one fold."""

import math
from collections.abc import Iterable

import msgspec

from paraling.learners.criteria import Point


class Summary(msgspec.Struct):
    cv_score: float = msgspec.field(name="cv_uar")
    metric: str = "uar"  # that of `cv_score`, and of each point
    test_speakers: str = "none"  # by which the test set was standardised: none, cluster or known
    chosen: list[Point] = []
    tried: list[Point] = []
    weights: dict[str, float] = {}
    by_speaker: float | None = None  # the share of the test set that was standardised so; None if it is not recorded
    by_conditions: float = 0  # and the share that was first standardised as one group of foreign conditions
    degradations: list[str] | None = None  # the kinds of copy that it kept; None if it was offered none

    @property
    def share_by_speaker(self) -> float:
        return 0 if self.test_speakers == "none" else math.nan if self.by_speaker is None else self.by_speaker


def speakers_used(summaries: Iterable[Summary]) -> str:
    """By which test speakers any of them was standardised: none, cluster or known."""
    return "+".join(sorted({summary.test_speakers for summary in summaries} - {"none"})) or "none"
