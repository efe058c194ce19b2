"""Intervals and paired tests for UAR. Speakers are resampled, as one speaker's utterances are not independent."""

import numpy as np

from paraling.evaluation.scores import Predictions
from paraling.types import Floats

RESAMPLES = 10_000
FEWEST_SPEAKERS = 10  # below this an interval is only a rough guide
BLOCK_VALUES = 1 << 22


def _by_speaker(predictions: Predictions) -> tuple[Floats, Floats]:
    """Hits and utterances, speakers × classes, for the classes and speakers that have labels."""
    labelled = predictions.truth >= 0
    speakers = np.unique(np.array(predictions.speakers)[labelled], return_inverse=True)[1]
    classes = np.unique(predictions.truth[labelled], return_inverse=True)[1]
    hits, support = np.zeros((2, speakers.max(initial=-1) + 1, classes.max(initial=-1) + 1))
    np.add.at(hits, (speakers, classes), (predictions.predicted == predictions.truth)[labelled])
    np.add.at(support, (speakers, classes), 1)
    return hits, support


def _block_sizes(speakers: int) -> list[int]:
    return [len(block) for block in np.array_split(range(RESAMPLES), 1 + RESAMPLES * speakers // BLOCK_VALUES)]


def _half_width(hits: Floats, support: Floats) -> float:
    """Student's t times the bootstrap's error. Its percentiles alone are too narrow for a few dozen speakers."""
    from scipy.special import stdtrit

    speakers, rng, scores = len(hits), np.random.default_rng(0), []
    if speakers < 2:
        return np.nan
    for size in _block_sizes(speakers):
        drawn = rng.multinomial(speakers, np.full(speakers, 1 / speakers), size).astype(np.float64)
        counts = drawn @ support
        scores.append((drawn @ hits / np.maximum(counts, 1)).sum(axis=1) / (counts > 0).sum(axis=1))
    return float(stdtrit(speakers - 1, 0.975) * np.concatenate(scores).std() * np.sqrt(speakers / (speakers - 1)))


def interval(predictions: Predictions) -> tuple[float, float]:
    """95% for UAR; NaN with fewer than two labelled speakers."""
    hits, support = _by_speaker(predictions)
    # With no errors every resample agrees, yet the error rate may be as high as 3/n.
    margin = np.maximum(_half_width(hits, support), 3 / max(support.sum(), 1))
    low, high = np.clip(predictions.uar + np.array([-1, 1]) * margin, 0, 1)
    return float(low), float(high)


def paired_test(first: Predictions, second: Predictions) -> tuple[float, float, float]:
    """The first's UAR less the second's, the half-width of its 95% interval, and a two-sided p.

    The difference is a sum over speakers. If the systems were alike, each term's sign would be a coin's toss.
    """
    (first_hits, support), (second_hits, _) = _by_speaker(first), _by_speaker(second)
    terms = ((first_hits - second_hits) / support.sum(axis=0)).mean(axis=1)
    rng = np.random.default_rng(0)
    tossed = np.concatenate([rng.choice([-1, 1], (size, len(terms))) @ terms for size in _block_sizes(len(terms))])
    p = (1 + np.sum(np.abs(tossed) >= abs(terms.sum()) - 1e-12)) / (1 + RESAMPLES)
    return float(terms.sum()), _half_width(first_hits - second_hits, support), float(p)
