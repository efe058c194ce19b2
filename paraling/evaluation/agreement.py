"""How well a target's raters agree, which is about as well as a system can be expected to do."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from paraling.corpus.labels import Labels
from paraling.corpus.raters import combine
from paraling.evaluation.display import TITLES, span, with_unit
from paraling.evaluation.pooling import PREDICTIONS
from paraling.evaluation.predictions import Estimate
from paraling.targets.base import UNLABELLED


class Agreement(NamedTuple):
    score: Estimate
    sentence: str


def raters_agreement(labels: Labels, speakers: Mapping[str, str], tested: Collection[str]) -> Agreement | None:
    """Each rating is scored as a prediction of the other raters' label.

    That is done on the `tested` utterances or, if those have no two ratings, on the rest.
    """
    rows = []
    for key in labels.table:
        given = [table[key] for table in labels.ratings.values() if table[key] != UNLABELLED]
        others = (combine(given[:place] + given[place + 1 :], labels.kind, labels.rule) for place in range(len(given)))
        rows += [(key, own, rest) for own, rest in zip(given, others, strict=True) if rest != UNLABELLED]
    if not rows:
        return None
    of_tested = [row for row in rows if row[0] in tested]
    keys, ratings, truth = map(list, zip(*(of_tested or rows), strict=True))
    target = labels.kind.target({*ratings, *truth})
    guesses, no_answers = target.encode(ratings), np.zeros((len(keys), 0))
    names = [speakers[key] for key in keys]
    score = PREDICTIONS[type(target)](target, keys, names, target.encode(truth), no_answers, guesses, guesses).headline
    interval = f" ({ends})" if (ends := span(target.metric, score.low, score.high)) else ""
    return Agreement(
        score,
        f"The ceiling: one of the {len(labels.ratings)} raters against the {labels.rule} of the others has "
        f"{TITLES[target.metric]} {with_unit(target.metric, score.value)}{interval}, "
        f"on {len(set(keys))} {'test' if of_tested else 'training'} utterances.",
    )
