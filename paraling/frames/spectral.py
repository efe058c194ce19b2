"""MFCC and FBANK frames: python_speech_features' values with a Hamming window, computed in blocks."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paraling.formats.samples import INT16_SCALE, SAMPLE_RATE
from paraling.frames.base import Clip, Extractor, Outputs
from paraling.types import Floats

WINDOW, HOP, FFT_SIZE = 400, 160, 512  # samples: 25 ms every 10 ms
FRAME_SECONDS = HOP / SAMPLE_RATE
PREEMPHASIS = 0.97
CEPSTRA, MFCC_BANDS, FBANK_BANDS = 13, 26, 40
ENERGY_FLOOR = 1e-3  # about the rounding noise of 16-bit audio, so that digital silence is no outlier
BLOCK_FRAMES = 512


@cache
def _bands_and_total(bands: int) -> Floats:
    from python_speech_features import get_filterbanks

    filters = np.vstack([get_filterbanks(bands, FFT_SIZE, SAMPLE_RATE), np.ones(FFT_SIZE // 2 + 1)])
    return (filters.T / FFT_SIZE).astype(np.float32)


@cache
def _cepstral_transform() -> Floats:
    """From log bands and log energy to log energy and liftered cepstra 1 to 12."""
    from python_speech_features import lifter
    from scipy.fft import dct

    transform = np.zeros((MFCC_BANDS + 1, CEPSTRA), dtype=np.float32)
    transform[:-1, 1:] = lifter(dct(np.eye(MFCC_BANDS), norm="ortho")[:, :CEPSTRA])[:, 1:]
    transform[-1, 0] = 1
    return transform


def log_bands(samples: Floats, bands: int) -> Floats:
    """For each frame, the log energy of each mel band and then that of the whole frame."""
    from scipy.fft import rfft

    count = 1 + max(0, -(-(len(samples) - WINDOW) // HOP))
    signal = np.zeros((count - 1) * HOP + WINDOW, dtype=np.float32)
    signal[: len(samples)] = samples
    signal[1 : len(samples)] -= PREEMPHASIS * samples[:-1]
    frames = sliding_window_view(signal, WINDOW)[::HOP]
    window = (INT16_SCALE * np.hamming(WINDOW)).astype(np.float32)
    energies = np.empty((count, bands + 1), dtype=np.float32)
    for start in range(0, count, BLOCK_FRAMES):
        spectra = rfft(frames[start : start + BLOCK_FRAMES] * window, FFT_SIZE)
        energies[start : start + BLOCK_FRAMES] = (spectra.real**2 + spectra.imag**2) @ _bands_and_total(bands)
    return np.log(np.maximum(energies, ENERGY_FLOOR))


def delta(frames: Floats) -> Floats:
    """The slope of a regression over five frames, with the first and last frame repeated."""
    padded = np.concatenate([frames[:1], frames[:1], frames, frames[-1:], frames[-1:]])
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


def with_deltas(frames: Floats) -> Floats:
    first = delta(frames)
    return np.hstack([frames, first, delta(first)])


def mfcc(samples: Floats) -> Floats:
    return with_deltas(log_bands(samples, MFCC_BANDS) @ _cepstral_transform())


def fbank(samples: Floats) -> Floats:
    return with_deltas(log_bands(samples, FBANK_BANDS))


def _names_with_deltas(names: list[str]) -> dict[str, list[str]]:
    return {"feats": [name + suffix for suffix in ("", "_d", "_dd") for name in names]}


class Mfcc(Extractor):
    def extract(self, clip: Clip) -> Outputs:
        return {"feats": mfcc(clip.samples)}

    def columns(self) -> dict[str, list[str]]:
        return _names_with_deltas(["log_energy", *(f"c{number}" for number in range(1, CEPSTRA))])


class Fbank(Extractor):
    def extract(self, clip: Clip) -> Outputs:
        return {"feats": fbank(clip.samples)}

    def columns(self) -> dict[str, list[str]]:
        return _names_with_deltas([*(f"band{number + 1}" for number in range(FBANK_BANDS)), "log_energy"])
