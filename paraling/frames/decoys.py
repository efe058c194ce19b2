"""Sounds in which there is nothing to judge, made from a seed: noise, hum, music and drums."""

from collections.abc import Callable

import numpy as np

from paraling.formats.samples import SAMPLE_RATE
from paraling.types import Floats

TABLE = 2048  # samples in one period of a timbre
CHORDS = (0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 7, 12), (0, 7), (0, 5), (-12, 0, 4, 7), (0, 2, 7, 11, 16)


def _between(low: float, high: float, rng: np.random.Generator) -> float:
    """As likely in one octave as in another."""
    return low * (high / low) ** rng.random()


def _at_times(low: float, high: float, rng: np.random.Generator) -> float:
    return _between(low, high, rng) if rng.random() < 0.5 else 0


def _times(length: int) -> Floats:
    return np.arange(length, dtype=np.float32) / SAMPLE_RATE


def at_unit_power(samples: Floats) -> Floats:
    return samples / (samples.std() + 1e-12)


def _coloured(length: int, rng: np.random.Generator) -> Floats:
    """Noise from brown to blue, at times in one band."""
    size = 1 << length.bit_length()
    octaves = np.log2(np.fft.rfftfreq(size, 1 / SAMPLE_RATE).astype(np.float32) / 20 + 1)
    decibels = rng.uniform(-8, 3) * octaves + np.interp(octaves, np.arange(10), rng.normal(0, rng.uniform(0, 6), 10))
    if rng.random() < 0.25:
        decibels -= np.minimum(60, _between(3, 100, rng) * np.square(octaves - rng.uniform(2, 8)))
    spectrum = np.exp(decibels / 8.686).astype(np.float32) * rng.standard_normal(size + 2, np.float32).view("F")
    return at_unit_power(np.fft.irfft(spectrum)[:length])


def _timbre(pitch: float, rng: np.random.Generator) -> Floats:
    """One period, from a pure tone to a buzz."""
    count = min(round(_between(1, 120, rng)), max(1, int(SAMPLE_RATE / 2 / pitch)))
    numbers = np.arange(1, count + 1)
    strengths = numbers ** -rng.uniform(0, 2) * np.exp(rng.normal(0, rng.uniform(0, 1), count))
    strengths[1::2] *= rng.choice([1, 1, 0.3, 0])
    phases = np.exp(2j * np.pi * rng.random(count) * rng.integers(2))
    return at_unit_power(np.fft.irfft(np.r_[0, strengths * phases], TABLE)).astype(np.float32)


def _play(timbre: Floats, cycles: Floats) -> Floats:
    return timbre[(cycles * TABLE).astype(np.int64) % TABLE]


def _swell(length: int, rng: np.random.Generator) -> Floats | float:
    """Mostly none; or the throb of a machine, waves, or a fade."""
    if rng.random() < 0.6:
        return 1
    return 1 + rng.random() * np.sin(2 * np.pi * (_between(0.1, 12, rng) * _times(length) + rng.random()))


def noise(length: int, rng: np.random.Generator) -> Floats:
    return _coloured(length, rng) * _swell(length, rng)


def hum(length: int, rng: np.random.Generator) -> Floats:
    """Of the mains, a motor or a test tone."""
    pitch = rng.choice([50, 60, 100, 120, _between(30, 400, rng), _between(200, 4000, rng)])
    times = _times(length).astype(float)
    drift = _at_times(1e-4, 3e-3, rng) * np.sin(rng.uniform(1, 4) * times) / 2
    return _play(_timbre(pitch, rng), pitch * (times + drift)) * _swell(length, rng)


def _notes(length: int, key: float, beat: float, are_chords: bool, rng: np.random.Generator) -> Floats:
    """One instrument, struck or held, whose notes may change colour, overlap, and have vibrato or a chorus."""
    first, last = _timbre(1.5 * key, rng), _timbre(1.5 * key, rng)
    attack, release = _between(0.002, 0.15, rng), _between(0.005, 0.3, rng)
    decay, dulling = _at_times(0.5, 15, rng), _at_times(1, 15, rng)
    depth, pace = _at_times(0.002, 0.035, rng), 2 * np.pi * rng.uniform(4, 7.5)
    legato, detuning = min(1, rng.uniform(0.5, 1.5)), [0] if rng.random() < 0.6 else [0, rng.uniform(0.03, 0.35)]
    sound, start = np.zeros(length, np.float32), -rng.random() * beat * legato
    while (begin := round(start * SAMPLE_RATE)) < length:
        seconds = beat * int(rng.choice([1, 1, 1, 2]))
        times = _times(min(round((seconds * legato + release) * SAMPLE_RATE), length - begin))[max(0, -begin) :]
        shape = np.minimum(times / attack, (seconds * legato - times) / release + 1).clip(0, 1) * np.exp(-decay * times)
        clock, early = times + depth / pace * np.sin(pace * times + rng.uniform(0, 6)), np.exp(-dulling * times)
        steps = rng.integers(-5, 8) + np.array(CHORDS[rng.integers(len(CHORDS))] if are_chords else [0])
        for step in np.add.outer(steps, detuning).ravel().tolist():
            cycles = key * 2 ** (step / 12) * clock + rng.random()
            tone = early * _play(first, cycles) + (1 - early) * _play(last, cycles) if dulling else _play(first, cycles)
            sound[max(0, begin) :][: len(times)] += rng.uniform(0.6, 1) * shape * tone
        start += seconds
    return sound


def chords(length: int, rng: np.random.Generator) -> Floats:
    return _notes(length, _between(65, 500, rng), _between(0.2, 3, rng), True, rng)


def melody(length: int, rng: np.random.Generator) -> Floats:
    return _notes(length, _between(65, 1000, rng), _between(0.1, 1.2, rng), False, rng)


def _hits(length: int, beat: float, rng: np.random.Generator) -> Floats:
    """Bursts of noise and falling thumps."""
    times, kit = _times(SAMPLE_RATE // 2), []
    for _ in range(rng.integers(1, 5)):
        sweep = rng.uniform(0, 0.1) * np.exp(-_between(10, 60, rng) * times)
        thump = np.sin(2 * np.pi * _between(40, 300, rng) * (times - sweep))
        hit = rng.choice([0, 1]) * thump + _between(0.01, 1, rng) * _coloured(len(times), rng)
        kit.append(at_unit_power(hit * np.exp(-_between(6, 150, rng) * times)) * _between(0.2, 1, rng))
    sound, step = np.zeros(length + len(times), np.float32), round(beat * SAMPLE_RATE)
    for start in range(rng.integers(min(step, length)), length, step):
        for drum in rng.integers(len(kit), size=rng.integers(1, 3)):
            sound[start : start + len(times)] += kit[drum]
    return sound[:length]


def drums(length: int, rng: np.random.Generator) -> Floats:
    """A slow beat leaves single clicks and knocks."""
    return _hits(length, _between(0.1, 1.5, rng), rng)


def band(length: int, rng: np.random.Generator) -> Floats:
    """Drums, a bass, chords and a tune at one tempo, at times with an echo or overdriven."""
    beat = _between(0.09, 0.25, rng)
    parts = [_hits(length, beat * int(rng.choice([1, 2])), rng)]
    for low, high, beats in (40, 110, [1, 2, 4]), (110, 400, [2, 4, 8]), (200, 900, [1, 2, 4]):
        if rng.random() < 0.75:
            parts.append(_notes(length, _between(low, high, rng), beat * int(rng.choice(beats)), low == 110, rng))
    sound = at_unit_power(np.sum([at_unit_power(part) * _between(0.15, 1, rng) for part in parts], axis=0))
    if rng.random() < 0.3:
        sound += rng.uniform(0.2, 0.7) * np.roll(sound, round(_between(0.01, 0.4, rng) * SAMPLE_RATE))
    return np.tanh(sound * _between(0.1, 1.5, rng))


KINDS: tuple[Callable[[int, np.random.Generator], Floats], ...] = noise, hum, chords, melody, drums, band, band


def decoy(number: int, length: int, rng: np.random.Generator) -> Floats:
    """The kinds take turns. Half have some noise behind them, and some start or stop midway."""
    sound = at_unit_power(KINDS[number % len(KINDS)](length, rng))
    if rng.random() < 0.2:
        gap = rng.integers(1, length // 2)
        sound[slice(gap) if rng.random() < 0.5 else slice(-gap, None)] = 0
    if rng.random() < 0.5:
        sound = sound + _between(0.002, 1, rng) * _coloured(length, rng)
    return at_unit_power(sound).astype(np.float32)
