"""Cutting a recording at its pauses, a minute at a time."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from paraling.formats.samples import SAMPLE_RATE
from paraling.frames.texture import FRAMES_A_SECOND, HOP, WINDOW, band_powers, decibels, power_spectra
from paraling.types import Bools, Floats

Span = tuple[int, int]  # in frames
# In seconds.
SHORTEST_PAUSE, SHORTEST_SOUND, LONGEST_TURN = 0.24, 0.16, 12
FRAGMENT = 0.6  # a sound that is shorter, and nearer than this to another, is a part of it
MARGIN = 0.2  # of the pause on either side, which keeps weak beginnings and ends
SECTION, CONTEXT = 60, 4
# In dB.
LEAST_RISE, DEEPEST_FLOOR, LEAST_DROP = 1, 45, 6
RISE_SHARE = 0.15  # of the way from the floor to the peak


def _frames(seconds: float) -> int:
    return round(seconds * FRAMES_A_SECOND)


def _levels(samples: Floats) -> Floats:
    """Of each frame, with each band measured against its own background, so that hum or rumble hides no speech."""
    from scipy.ndimage import uniform_filter1d

    bands = band_powers(power_spectra(np.pad(samples, (WINDOW // 2 - HOP // 2, WINDOW // 2), "symmetric")))
    quiet, loud = np.quantile(bands, [0.1, 0.95], axis=0)
    return uniform_filter1d(decibels((bands / (quiet + 1e-4 * loud + 1e-14)).mean(axis=1)), 3)


def _sounding(levels: Floats) -> Bools:
    """Frames that rise above the nearest pause, or are near the loudest around, as all of a sustained vowel is."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    peak = maximum_filter1d(levels, _frames(1.5))
    floor = minimum_filter1d(maximum_filter1d(levels, _frames(SHORTEST_PAUSE)), _frames(2.5))
    floor = np.maximum(floor, peak - DEEPEST_FLOOR)
    rises = levels > floor + np.maximum(LEAST_RISE, RISE_SHARE * (peak - floor))
    return rises | (levels > maximum_filter1d(levels, _frames(6)) - LEAST_DROP)


def _joined(spans: list[Span]) -> list[Span]:
    """Across gaps that are no pauses, and then from each fragment to its nearer neighbour."""
    joined: list[Span] = []
    for start, end in spans:
        is_same = joined and start - joined[-1][1] < _frames(SHORTEST_PAUSE)
        joined.append((joined.pop()[0] if is_same else start, end))
    joined = [(start, end) for start, end in joined if end - start >= _frames(SHORTEST_SOUND)]
    while gaps := [
        (second[0] - first[1], place)
        for place, (first, second) in enumerate(pairwise(joined))
        if max(second[0] - first[1], min(first[1] - first[0], second[1] - second[0])) < _frames(FRAGMENT)
    ]:
        place = min(gaps)[1]
        joined[place : place + 2] = [(joined[place][0], joined[place + 1][1])]
    return joined


def _shortened(start: int, end: int, levels: Floats) -> Iterator[Span]:
    """Speech that does not pause is cut where it is quietest."""
    while end - start > _frames(LONGEST_TURN):
        earliest, latest = start + _frames(LONGEST_TURN / 4), min(start + _frames(LONGEST_TURN), end - _frames(2))
        cut = earliest + int(np.convolve(levels[earliest:latest], np.ones(7), "valid").argmin()) + 3
        yield start, cut
        start = cut
    yield start, end


def _turns(samples: Floats, first: int) -> list[Span]:
    """Those from the frame `first` on, with their margins."""
    levels = _levels(samples)
    sounding = _sounding(levels) & (np.arange(len(levels)) >= first)
    edges = np.flatnonzero(np.diff(sounding, prepend=False, append=False)).tolist()
    spans = _joined(list(zip(edges[::2], edges[1::2], strict=True)))
    borders = [first, *((before[1] + after[0]) // 2 for before, after in pairwise(spans)), len(levels)]
    return [
        turn
        for (start, end), (earliest, latest) in zip(spans, pairwise(borders), strict=False)
        for turn in _shortened(max(start - _frames(MARGIN), earliest), min(end + _frames(MARGIN), latest), levels)
    ]


def cut_at_pauses(blocks: Iterable[Floats]) -> Iterator[tuple[int, Floats]]:
    """The first sample's place, and the samples, of each stretch of sound. Steady noise is sound too."""
    size, context = SECTION * SAMPLE_RATE, _frames(CONTEXT)
    pending, waiting = iter(blocks), np.zeros(0, np.float32)
    origin = first = 0  # the frame at which `waiting` starts, and its first that is not yet dealt with
    while True:
        while len(waiting) <= size and (block := next(pending, None)) is not None:
            waiting = np.concatenate([waiting, block])
        is_last = len(waiting) <= size
        limit = _frames(SECTION) - context
        for start, end in _turns(waiting[:size], first):
            if end > limit and not is_last:  # it may go on in the next section
                limit = min(start, limit)
                break
            yield (origin + start) * HOP, waiting[start * HOP : end * HOP].copy()
        if is_last:
            return
        waiting, origin, first = waiting[(limit - context) * HOP :], origin + limit - context, context
