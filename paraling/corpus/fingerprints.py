"""Fingerprints by which a recording is known again after resampling, lossy coding, a change of gain, or a cut.

Each describes the second around one peak of loudness: how its narrow-band spectrum changes from frame to frame, which
differs even between two takes of one sentence or one held vowel. Only the signs of 256 random projections of those
thousands of values are kept (Charikar's SimHash), so the sound cannot be rebuilt, and copies differ in few bits.
"""

import hashlib
from functools import cache

import numpy as np
from msgspec import Struct
from numpy.lib.stride_tricks import sliding_window_view

from paraling.formats.audio import AudioSource
from paraling.types import Bools, Floats

BYTES = 32
WINDOW, HOP = 512, 64  # samples
BAND = slice(10, 108)  # bins from 300 to 3400 Hz, which a telephone keeps too
PATCH = np.arange(-24, 25) * 5  # hops from a peak: frames 20 ms apart
SMOOTHING = np.hanning(17)
MAIN_REACH, MINOR_REACH = 100, 15  # hops on either side, among which a peak is the loudest
QUIETEST = 10**-2.5  # a peak's power, beside the loudest
COMPRESSION = 0.75  # with less, one harmonic decides all bits; with more, a codec's noise does
FRAMES_AT_ONCE = 4096


class Fingerprints(Struct, array_like=True):
    """A model keeps those of the main peaks. In a copy, one of them may have become a minor peak."""

    main: bytes
    minor: bytes


@cache
def _projections(size: int) -> Floats:
    """From a hash function, as NumPy does not promise the same random numbers in every version."""
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(b"paraling").digest(size * BYTES), np.uint8))
    return bits.reshape(size, -1).astype(np.float32) * 2 - 1


def _magnitudes(frames: Floats) -> Floats:
    from scipy.fft import rfft

    return np.abs(rfft(frames * np.hanning(WINDOW).astype(np.float32))[..., BAND])


def _is_peak(power: Floats, reach: int) -> Bools:
    from scipy.ndimage import maximum_filter1d

    rises = power > np.r_[0, power[:-1]]  # a plateau counts once, and digital silence never
    return rises & (power == maximum_filter1d(power, 2 * reach + 1)) & (power >= QUIETEST * power.max())


def _describe(frames: Floats) -> bytes:
    """`frames` are those of one patch."""
    ripple = np.diff(_magnitudes(frames) ** COMPRESSION, axis=1)
    change = ripple[2:] - ripple[:-2]
    # Onsets are alike in every take, and would outweigh the rest. Near silence stays weak, as codecs rewrite it.
    sizes = np.linalg.norm(change, axis=1, keepdims=True)
    change /= np.maximum(sizes, sizes.max() / 6) + 1e-20
    return np.packbits(change.ravel() @ _projections(change.size) > 0).tobytes()


def fingerprints_of(samples: Floats) -> Fingerprints:
    """Digital silence has none."""
    margin = PATCH[-1]
    frames = sliding_window_view(np.pad(samples, margin * HOP + WINDOW // 2), WINDOW)[::HOP]
    inner = frames[margin:-margin]
    blocks = (_magnitudes(inner[start : start + FRAMES_AT_ONCE]) for start in range(0, len(inner), FRAMES_AT_ONCE))
    power = np.convolve(np.concatenate([np.square(block).sum(axis=1) for block in blocks]), SMOOTHING)
    power = power[len(SMOOTHING) // 2 :][: len(inner)]
    is_main = _is_peak(power, MAIN_REACH)
    main, minor = (
        b"".join(_describe(frames[margin + peak + PATCH]) for peak in np.flatnonzero(peaks))
        for peaks in (is_main, _is_peak(power, MINOR_REACH) & ~is_main)
    )
    return Fingerprints(main, minor)


def fingerprint(source: AudioSource) -> Fingerprints:
    return fingerprints_of(source.read())
