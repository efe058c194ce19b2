"""Two classes as a screening test: the area under the ROC curve, and predictive values."""

import numpy as np

from paraling.evaluation.jackknife import Jackknife, effective_people
from paraling.evaluation.predictions import Estimate
from paraling.targets.measures import auc
from paraling.types import Bools, Floats, Ints

GRID = np.linspace(0, 1, 20_001)


def _variance(area: Floats | float, first: float, second: float) -> Floats:
    """Hanley and McNeil's, for that many independent cases of each class, in Newcombe's symmetric form."""
    others = ((first + second) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
    return np.asarray(area * (1 - area) * (1 + others) / (first * second))


def area_under_roc(is_positive: Bools, scores: Floats, speakers: Ints) -> Estimate:
    """Its interval holds each area from which the observed one lies within 1.96 deviations (Newcombe, 2006).

    The variance lies between that for the utterances and that for the people, where a jackknife over speakers puts it.
    """
    from scipy.special import ndtri, stdtrit

    if is_positive.all() or not is_positive.any():
        return Estimate()
    area, sizes = auc(is_positive, scores), [np.bincount(speakers[side]) for side in (is_positive, ~is_positive)]
    people = list(map(effective_people, sizes))
    variance, most = _variance(GRID, *(float(own.sum()) for own in sizes)), _variance(GRID, *people)
    if speakers.max() == 0:
        return Estimate(area, baseline=0.5)
    if 0 < area < 1 and min(people) >= 2:
        jackknife = Jackknife(speakers)
        error = jackknife.error(jackknife.replicates(lambda keep: auc(is_positive[keep], scores[keep])))[0]
        seen = np.square(error * stdtrit(min(people) - 1, 0.975) / ndtri(0.975))
        doubt = 1 / min(people)  # a few people may agree by luck, so one person's worth is the worst case
        inflated = variance * max(1, seen / np.interp(area, GRID, variance))
        most = np.minimum(most, (1 - doubt) * inflated + doubt * most)
    held = GRID[np.square(GRID - area) <= ndtri(0.975) ** 2 * most]
    return Estimate(area, float(held.min(initial=area)), float(held.max(initial=area)), 0.5)


def _least_ratio(top: float, top_low: float, bottom: float, bottom_high: float) -> float:
    """The lower limit of a ratio of two independent rates, from their own limits (Donner and Zou, 2012)."""
    first, second = top_low * (2 * top - top_low), bottom_high * (2 * bottom - bottom_high)
    product = top * bottom
    return float(first / (product + np.sqrt(max(product**2 - first * second, 0)))) if first else 0


def _predictive_value(hit: Estimate, other_hit: Estimate, share: float) -> Estimate:
    """How often the answer of one class is right, given its recall, the other's, and its `share` of a population."""
    miss, miss_low, miss_high = 1 - other_hit.value, 1 - other_hit.high, 1 - other_hit.low
    odds = share / (1 - share)
    least = odds * _least_ratio(hit.value, hit.low, miss, miss_high)
    least_against = _least_ratio(miss, miss_low, hit.value, hit.high) / odds
    answered = odds * hit.value + miss
    return Estimate(
        odds * hit.value / answered if answered else np.nan, least / (1 + least), 1 / (1 + least_against), share
    )


def predictive_values(sensitivity: Estimate, specificity: Estimate, prevalence: float) -> tuple[Estimate, Estimate]:
    """The positive and the negative one. Without a test, each is its class's share."""
    return (
        _predictive_value(sensitivity, specificity, prevalence),
        _predictive_value(specificity, sensitivity, 1 - prevalence),
    )
