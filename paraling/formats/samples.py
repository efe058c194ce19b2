"""From blocks of any rate and channel count to 16 kHz mono, with the checks that all audio gets."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import xxhash

from paraling.errors import UserError
from paraling.types import Floats

SAMPLE_RATE = 16000
INT16_SCALE = 32768
LOUDEST = 16  # times full scale; floats beyond it are on some other scale
OPPOSED = -0.5  # the correlation below which a channel is taken to be wired the other way round
LEVEL_SAMPLES = SAMPLE_RATE // 10
NO_SAMPLES = "it has no samples."


class Decoded(NamedTuple):
    samples: Floats  # 16 kHz mono
    rate: float  # this and the next two describe the original
    frames: int
    clipped: float  # the share of samples at full scale
    checksum: str  # of the samples with their offset


def checksum(samples: Floats) -> str:
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(samples).data)


def peak(samples: Floats) -> float:
    return float(max(samples.max(initial=0), -samples.min(initial=0)))


class _Mixer:
    """The mean of the channels, with any that would cancel the loudest turned round."""

    def __init__(self) -> None:
        self.scatter: Floats | float = 0

    def __call__(self, block: Floats) -> Floats:
        if block.shape[1] == 1:
            return block[:, 0]
        # Differences, as an offset or a hum that the channels share says nothing of their wiring.
        changes = np.diff(block, axis=0)
        self.scatter = scatter = self.scatter + (changes.T @ changes).astype(float)
        loudest = scatter.diagonal().argmax()
        opposed = scatter[loudest] < OPPOSED * np.sqrt(scatter.diagonal() * scatter[loudest, loudest])
        signs = np.where(opposed == opposed[0], 1, -1)
        return block @ (signs / len(signs)).astype(np.float32)


def _offset(samples: Floats) -> float:
    """The median level of tenths of a second, in whole 16-bit steps, so that digital silence stays zero."""
    tenths = samples[: len(samples) // LEVEL_SAMPLES * LEVEL_SAMPLES].reshape(-1, LEVEL_SAMPLES)
    level = np.median(tenths.mean(axis=1, dtype=float)) if len(tenths) else samples.mean(dtype=float)
    return float(np.floor(level * INT16_SCALE + 0.5)) / INT16_SCALE


def _subtract(samples: Floats, offset: float, rate: float, frames: int) -> None:
    """The resampler made a constant ring at both ends, and that goes too, or it would be left as a click."""
    samples -= offset
    if rate != SAMPLE_RATE:
        import soxr

        second = round(rate)
        ringing = offset * (soxr.resample(np.ones(min(frames, second + frames % second), "f"), rate, SAMPLE_RATE) - 1)
        edge = min(len(ringing), len(samples)) // 2
        samples[:edge] -= ringing[:edge]
        samples[len(samples) - edge :] -= ringing[len(ringing) - edge :]


class Converter:
    """Makes blocks 16 kHz mono, and counts the samples of the original."""

    def __init__(self, rate: float) -> None:
        self.rate, self.frames, self.clipped = rate, 0, 0.0

    def __call__(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        import soxr

        resampler = soxr.ResampleStream(self.rate, SAMPLE_RATE, 1) if self.rate != SAMPLE_RATE else None
        mix = _Mixer()
        for block in blocks:
            if not np.isfinite(loudest := peak(block)):
                raise UserError("some of its samples are not finite.")
            if loudest > LOUDEST:
                raise UserError(
                    f"its samples reach {loudest:g}, but floats run from −1 to 1. "
                    f"If they are 16-bit values, divide them by {INT16_SCALE} or save them as integers."
                )
            mono = np.ascontiguousarray(mix(block))
            self.frames += len(block)
            if loudest > 0.999:
                self.clipped += np.count_nonzero(np.abs(block) > 0.999) / block.shape[1]
            yield resampler.resample_chunk(mono) if resampler else mono
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def conform(blocks: Iterable[Floats], rate: float, kept_offset: float = 0) -> Decoded:
    """Block by block, so that a long recording is never in memory at its own rate, nor twice.

    A constant offset is removed, if it is larger than `kept_offset`.
    """
    convert, output = Converter(rate), bytearray()
    for block in convert(blocks):
        output += block.data
    if not output:
        raise UserError(NO_SAMPLES)
    samples = np.frombuffer(output, np.float32)
    decoded = Decoded(samples, rate, convert.frames, convert.clipped / convert.frames, checksum(samples))
    if abs(offset := _offset(samples)) > kept_offset:
        _subtract(samples, offset, rate, convert.frames)
    return decoded
