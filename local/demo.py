#!/usr/bin/env python3
"""A synthetic corpus: twelve voices babble vowels in four manners, which overlap and vary with the voice."""

import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import Tables
from paraling.corpus.published import find_audio
from paraling.formats.audio import write_audio
from paraling.formats.samples import SAMPLE_RATE
from paraling.types import Floats
from paraling_cli.preparers import run_preparer

VOICES, TAKES, SYLLABLES = 12, 4, 6
NAME = r"(?P<speaker>voice\d+)-(?P<manner>[a-z]+)-\d+"
FORMANTS = np.array([(730, 1090, 2440), (530, 1840, 2480), (270, 2290, 3010), (570, 840, 2410), (300, 870, 2240)])
# Pitch, pitch range, tempo, brightness and breathiness, in units of their variation from take to take.
MANNERS = {
    "calm": (-0.5, -1.0, -0.5, -0.5, -1.0),
    "lively": (1.5, 1.5, 1.0, 0.5, -0.5),
    "tense": (0.5, -1.0, 1.0, 2.0, -1.0),
    "weary": (-1.0, -0.5, -1.5, -1.0, 1.5),
}


def babble(pitch: float, tract: float, style: Floats, rng: np.random.Generator) -> Floats:
    """Pulses and noise through three formant resonators, one vowel after another."""
    from scipy.signal import lfilter

    height, pitch_range, tempo, brightness, breath = style
    pieces = []
    for vowel in rng.choice(FORMANTS, SYLLABLES):
        length = int(SAMPLE_RATE * 0.18 * np.exp(-0.1 * tempo + 0.15 * rng.normal()))
        first, last = rng.normal(0, 0.06 * np.exp(0.4 * pitch_range), 2)
        contour = np.linspace(first, last, length)
        cycles = np.cumsum(pitch * np.exp(0.06 * height + contour) / SAMPLE_RATE)
        pulses = np.diff(np.floor(cycles), prepend=0) + rng.normal(0, 0.02 * np.exp(0.4 * breath), length)
        sound = lfilter([1, -1], [1, -np.clip(0.93 - 0.015 * brightness, 0, 0.99)], pulses)
        sound = lfilter([1], [1, -np.clip(0.6 - 0.08 * brightness, 0, 0.95)], sound)
        for formant in vowel * tract:
            radius = np.exp(-np.pi * (60 + 0.04 * formant) / SAMPLE_RATE)
            sound = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * formant / SAMPLE_RATE), radius**2], sound)
        pieces += [np.zeros(rng.integers(200, 900)), sound / sound.std() * np.hanning(length) ** 0.5]
    speech = np.concatenate(pieces)
    return 0.04 * np.exp(0.2 * rng.normal()) * speech + rng.normal(0, 3e-4, len(speech))


def synthesize(corpus: Path) -> None:
    rng = np.random.default_rng(0)
    partial = corpus.with_name(corpus.name + ".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    pitches, tracts = rng.permutation(np.geomspace(95, 240, VOICES)), np.linspace(0.85, 1.25, VOICES)
    for voice in range(VOICES):
        habit, timbre = rng.normal(0, 0.8, 5), np.r_[1, rng.normal(0, 0.15, 16)]
        for manner, style in MANNERS.items():
            for take in range(TAKES):
                samples = babble(pitches[voice], tracts[voice], style + habit + rng.normal(0, 0.8, 5), rng)
                samples = np.convolve(samples, timbre)
                write_audio(partial / f"voice{voice + 1:02}-{manner}-{take + 1}.flac", samples)
    partial.rename(corpus)


def describe(corpus: Path) -> Tables:
    tables: Tables = defaultdict(dict)
    for path, name in find_audio(corpus, NAME).items():
        tables["wav.scp"][path.stem] = str(path)
        tables["utt2spk"][path.stem] = name["speaker"]
        tables["utt2label"][path.stem] = name["manner"]
    return tables


if __name__ == "__main__":
    run_preparer(__doc__, synthesize, describe)
