"""How each second of a sound moves: whether its partials hold or glide, and how its level and timbre change.

A voice glides and changes its timbre with each syllable, notes and hum hold, and noise has no partials. No measure
depends on the level, and few on the microphone.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paraling.formats.samples import SAMPLE_RATE
from paraling.types import Floats, Ints

WINDOW, HOP = 1024, 320  # samples: long enough to part a low voice's harmonics, every 20 ms
FREQUENCIES = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
FRAMES_A_SECOND = SAMPLE_RATE // HOP
BINS = 240  # up to 3750 Hz, which a telephone keeps
REGISTERS = 5, 36, 100  # the first bins of the low, middle and high partials
PATCH, STRIDE = 48, 8  # frames
HOLD_LAGS, CHANGE_LAGS, GLIDE_LAG = (1, 3, 7, 15), (2, 5, 12), 2
GLIDE_BINS = np.geomspace(12, 180, 240)  # a step is 1.1%
WIDEST_GLIDE = 12  # steps
TINY = np.float32(1e-12)


def power_spectra(samples: Floats) -> Floats:
    """frames × FREQUENCIES. A row adds up to the mean square of its samples."""
    window = np.hanning(WINDOW).astype(np.float32)
    window *= np.sqrt(2 / WINDOW / (window @ window))
    frames = sliding_window_view(np.pad(samples, (0, max(0, WINDOW - len(samples)))), WINDOW)[::HOP]
    return np.square(np.abs(np.fft.rfft(frames * window)))


def _triangles(centres: Floats, widths: Floats | float) -> Floats:
    """bins × centres: the weights of a mean around each centre."""
    weights = np.maximum(0, 1 - np.abs(np.arange(BINS)[:, None] - centres) / widths)
    return (weights / weights.sum(axis=0)).astype(np.float32)


@cache
def _filters() -> tuple[Floats, Floats, Floats]:
    """One that smooths the partials away, one onto a logarithmic axis, and broad bands."""
    bands = np.geomspace(40, 240, 12) - 24
    return _triangles(np.arange(BINS) * 1.0, 14), _triangles(GLIDE_BINS, 1.2), _triangles(bands, 8 + bands / 6)


def band_powers(spectra: Floats) -> Floats:
    """In twelve broad bands, from 250 to 3400 Hz."""
    return spectra[:, :BINS] @ _filters()[2]


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(power + 1e-16)


def _partners(count: int, lag: int) -> Ints:
    """For each frame the one `lag` later or, near the end, earlier."""
    frames = np.arange(count)
    return np.where(frames + lag < count, frames + lag, np.maximum(frames - lag, 0))


def _unit_rows(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + TINY)


def _holding(roots: Floats, partials: Floats) -> list[Floats]:
    """In each register, how far partials stand out, and how like they are to those of later frames."""

    def total(rows: Floats) -> Floats:
        return np.add.reduceat(rows, REGISTERS, axis=1)

    strength = total(partials**2) + TINY
    partners = [_partners(len(roots), lag) for lag in HOLD_LAGS]
    held = [total(partials * partials[other]) / np.sqrt(strength * strength[other]) for other in partners]
    # A hum holds a thousand times better than a sustained vowel, which only a logarithm shows.
    return [np.sqrt(strength / (total(roots**2) + TINY)), *held, np.log(np.maximum(1 - held[1], 1e-4))]


def _best_shifts(partials: Floats) -> tuple[Floats, Floats, Floats]:
    """The steps by which all partials must move to match a later frame's; their likeness then, and unmoved."""
    count = len(partials)
    spectra = np.fft.rfft(_unit_rows(partials @ _filters()[1]), 256)
    likeness = np.fft.irfft(spectra * spectra[_partners(count, GLIDE_LAG)].conj())
    likeness = likeness[:, np.arange(-WIDEST_GLIDE - 1, WIDEST_GLIDE + 2)]
    step = likeness[:, 1:-1].argmax(axis=1)
    before, best, after = (likeness[np.arange(count), step + offset] for offset in range(3))
    shift = step - WIDEST_GLIDE + np.clip((after - before) / (4 * best - 2 * (before + after) + 1e-6), -0.5, 0.5)
    return shift, best, likeness[:, WIDEST_GLIDE + 1]


def _gliding(partials: Floats) -> list[Floats]:
    """By how much the partials move, and whether they keep their direction or, in vibrato, turn."""
    shift, best, unmoved = _best_shifts(partials)
    sure = np.square(best)
    sizes = sure[:, None] * np.exp(-np.square(np.log(np.abs(shift) + 0.01)[:, None] - np.arange(-4, 3)))
    direction = sure * np.tanh(2 * shift)
    turns = [direction * direction[_partners(len(shift), lag)] for lag in (2, 4, 6, 9)]
    return [best, best - unmoved, direction, sizes, *turns]


def _voicing(partials: Floats) -> list[Floats]:
    """How evenly the partials are spaced, as one voice's are and a chord's are not, and how widely."""
    ripples = np.fft.rfft(_unit_rows(partials), 1024).real[:, 24:280]  # pitches from 670 to 57 Hz
    return [ripples.max(axis=1), np.log(24 + ripples.argmax(axis=1))]


def _changing(power: Floats) -> list[Floats]:
    """Rises and falls of the level, and changes of the spectrum's tilt and of its finer shape."""
    bands = band_powers(power)
    bands = np.log(bands + 1e-4 * bands.max(axis=1, keepdims=True))
    shapes = bands @ np.cos(np.pi * np.outer(np.arange(12) + 0.5, np.arange(9)) / 12) / 12
    measures = []
    for lag in CHANGE_LAGS:
        others = _partners(len(power), lag)
        change = np.clip(shapes[others] - shapes, -5, 5) * np.sign(others - np.arange(len(power)))[:, None]
        timbre = np.add.reduceat(change**2, [1, 3, 6], axis=1)
        measures += [np.sqrt(change[:, 0].clip(0)), np.sqrt((-change[:, 0]).clip(0)), np.log(timbre + 1e-4)]
    return [*measures, np.linalg.norm(shapes[:, 3:], axis=1)]


def patches_of(frames: Floats) -> Floats:
    """patches × any columns × up to PATCH frames."""
    return sliding_window_view(frames, min(PATCH, len(frames)), axis=0)[::STRIDE]


def describe_texture(spectra: Floats) -> Floats:
    """A row for each patch: the mean and deviation of each measure, in which loud frames count most.

    The last column is the logarithm of its number of frames.
    """
    spectra = spectra / (spectra.max() + 1e-30)
    # Far below a frame's strongest partial there is only leakage and rounding.
    power = spectra[:, :BINS] + 1e-7 * spectra.max(axis=1, keepdims=True) + np.float32(1e-10)
    roots = np.sqrt(np.sqrt(power))
    partials = roots - roots @ _filters()[0]
    measures = [*_holding(roots, partials), *_gliding(partials), *_voicing(partials), *_changing(power)]
    frames = np.column_stack(measures).astype(np.float32)
    loudness = patches_of(np.sqrt(power[:, 12:].sum(axis=1)))
    loudness = loudness / loudness.max(axis=1, keepdims=True)
    weights = (loudness / loudness.sum(axis=1, keepdims=True))[:, :, None]
    mean, square = ((patches_of(values) @ weights)[:, :, 0] for values in (frames, frames**2))
    levels = np.sort(np.log(loudness + 0.01))[:, np.arange(1, 10, 2) * loudness.shape[1] // 10]
    length = np.full(len(mean), np.log(loudness.shape[1]), np.float32)
    return np.column_stack([mean, np.sqrt(np.maximum(square - mean**2, 0)), levels, length])


def seconds_of(patches: Floats) -> float:
    """How much audio they describe, to within a stride."""
    frames = np.exp(patches[0, -1]) + STRIDE * (len(patches) - 1)
    return float(WINDOW + HOP * (frames - 1)) / SAMPLE_RATE
