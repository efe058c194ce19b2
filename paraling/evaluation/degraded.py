"""A system's score on degraded copies of the test utterances, beside that on the same utterances as they are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paraling.evaluation.pooling import FoldAnswers, Pool
from paraling.evaluation.predictions import Estimate
from paraling.targets.base import UNLABELLED
from paraling.types import Floats

CONDITIONS = {
    "level": "another level",
    "noise": "noise or babble",
    "room": "a room",
    "band": "a narrow microphone",
    "codec": "a codec",
}


class UnderDegradation(NamedTuple):
    score: Estimate
    originals: float
    utterances: int
    kept: float  # the share of the folds that trained on this kind


def _pair(pool: Pool, answers: Sequence[Mapping[str, Floats]]) -> tuple[Pool, Pool]:
    """Of the labelled utterances that have such an answer: their copies, and themselves."""
    copies: list[FoldAnswers] = []
    originals: list[FoldAnswers] = []
    for fold, own in zip(pool.folds, answers, strict=True):
        rows = zip(fold.test.utterances, fold.test.labels, strict=True)
        if any(keep := [key in own and label != UNLABELLED for key, label in rows]):
            side = fold.test.where(keep)
            copies.append(replace(fold, test=side, test_answers=np.array([own[key] for key in side.utterances])))
            originals.append(replace(fold, test=side, test_answers=fold.test_answers[keep]))
    return Pool(pool.kind, copies, pool.options), Pool(pool.kind, originals, pool.options)


def under_degradation(
    pools: Sequence[Pool], answers: Sequence[Sequence[Mapping[str, Floats]]], kept: float
) -> UnderDegradation | None:
    """`answers` is by repeat, fold and utterance, for one kind. Scores are means over the repeats."""
    pairs = [_pair(pool, own) for pool, own in zip(pools, answers, strict=True)]
    if not all(copies.folds for copies, _ in pairs):
        return None
    return UnderDegradation(
        score=Estimate(*np.mean([copies.judged.headline for copies, _ in pairs], axis=0).tolist()),
        originals=float(np.mean([originals.judged.score for _, originals in pairs])),
        utterances=pairs[0][0].utterances.labelled,
        kept=kept,
    )
