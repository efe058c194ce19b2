"""Audio of any rate and channel count, read as 16 kHz mono."""

import io
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from paraling.errors import UserError
from paraling.types import Floats

SAMPLE_RATE = 16000
BLOCK_SAMPLES = 1 << 20
MOST_HOURS = 3
INT16_SCALE = 32768
MAX_OVERSHOOT = 0.5  # seconds by which a segment may pass the end of its recording, as in Kaldi
UNKNOWN_WAV_LENGTH = 0x7FFF0000  # programs that write to a pipe declare at least this many bytes


class Decoded(NamedTuple):
    samples: Floats  # 16 kHz mono
    rate: float  # this and the rest describe the original
    frames: int
    clipped: float  # the share of samples at full scale


@dataclass(frozen=True)
class AudioSource:
    """A value of wav.scp (a path, or a command that ends in `|`) and a span of it in seconds."""

    location: str
    start: float = 0.0
    end: float = -1.0  # negative: to the end
    is_file: bool = False  # whatever its name looks like

    @property
    def is_command(self) -> bool:
        return self.location.endswith("|") and not self.is_file

    def read(self) -> Floats:
        return self.decode().samples

    def decode(self) -> Decoded:
        import soundfile

        piped = self.is_command
        try:
            with io.BytesIO(_output_of(self.location[:-1])) if piped else open(self.location, "rb") as raw:
                head = raw.read(1024)
                raw.seek(0)
                with soundfile.SoundFile(raw) as file:
                    first, count = self._span(file.frames, file.samplerate)
                    file.seek(first)
                    sizes = (min(BLOCK_SAMPLES, count - done) for done in range(0, count, BLOCK_SAMPLES))
                    decoded = _conform((file.read(size, "float32", always_2d=True) for size in sizes), file.samplerate)
                    cut = not piped and _is_cut(file.extra_info, head, file.frames)
        except soundfile.LibsndfileError as error:
            raise UserError(f"{self.location}: empty, damaged or not audio ({error.error_string})") from error
        # An MP3 file without a length tag has only an estimate in its header.
        estimated = file.format == "MP3" and not re.search(rb"Xing|Info|VBRI", head) and self.end < 0
        if cut or (decoded.frames < count and not estimated):
            raise UserError(f"{self.location}: truncated; it holds less audio than its header declares.")
        return _usable(decoded, self.location)

    def _span(self, frames: int, rate: int) -> tuple[int, int]:
        first = round(self.start * rate)
        last = frames if self.end < 0 else round(self.end * rate)
        if first > frames or last > frames + MAX_OVERSHOOT * rate:
            raise UserError(f"{self.location}: the segment ends after its {frames / rate:.2f} s.")
        if last - first > MOST_HOURS * 3600 * rate:
            raise UserError(f"{self.location}: over the limit of {MOST_HOURS} hours. Cut it into segments.")
        return first, min(last, frames) - first


def _conform(blocks: Iterable[Floats], rate: float) -> Decoded:
    """Mixes down and resamples block by block, so that a long recording is never in memory at its own rate."""
    import soxr

    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1) if rate != SAMPLE_RATE else None
    nothing = np.zeros(0, dtype=np.float32)
    pieces, frames, clipped = [nothing], 0, 0.0
    for block in blocks:
        mono = block[:, 0] if block.shape[1] == 1 else block @ np.full(block.shape[1], 1 / block.shape[1], np.float32)
        pieces.append(resampler.resample_chunk(mono) if resampler else mono)
        frames += len(block)
        clipped += np.count_nonzero(np.abs(block) > 0.999) / block.shape[1]
    if resampler:
        pieces.append(resampler.resample_chunk(nothing, last=True))
    return Decoded(np.concatenate(pieces), rate, frames, clipped / max(frames, 1))


def _usable(decoded: Decoded, name: str) -> Decoded:
    if not len(decoded.samples) or not np.isfinite(decoded.samples).all():
        raise UserError(f"{name}: it has no samples, or some that are not finite.")
    return decoded


def from_array(array: NDArray[Any], rate: float | None) -> Floats:
    """Samples, or samples × channels: floats from −1 to 1, or 16- or 32-bit integers at full scale."""
    if rate is None or not 1000 <= rate <= 1e6:
        raise UserError("An array of samples needs its `rate`, in Hz.")
    block = array[:, None] if array.ndim == 1 else array
    if block.ndim != 2 or not 1 <= block.shape[1] <= max(len(block), 1):
        raise UserError(f"Audio is samples, or samples × channels, but this array's shape is {array.shape}.")
    if array.dtype in (np.int16, np.int32):
        block = block / -float(np.iinfo(array.dtype).min)
    elif array.dtype.kind != "f" or max(block.max(initial=0), -block.min(initial=0)) > 16:
        raise UserError("Samples are floats from −1 to 1, or int16 or int32.")
    if rate == SAMPLE_RATE and array.ndim == 1 and array.dtype == np.float32:
        return _usable(Decoded(array, rate, len(array), 0), "the array").samples
    return _usable(_conform([block.astype(np.float32)], rate), "the array").samples


def checksum(samples: Floats) -> str:
    return xxhash.xxh3_64_hexdigest(samples.tobytes())


def write_audio(path: Path, samples: Floats) -> None:
    """FLAC, or WAV of floats."""
    if path.suffix == ".wav":
        from scipy.io import wavfile  # libsndfile would stamp the time into it, and so change its digest

        wavfile.write(path, SAMPLE_RATE, samples.astype(np.float32))
    else:
        import soundfile

        soundfile.write(path, samples, SAMPLE_RATE)


def _is_cut(libsndfile_log: str, head: bytes, frames: int) -> bool:
    """libsndfile reads a cut WAV, Ogg or SPHERE file without an error."""
    if wav := re.search(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", libsndfile_log, re.MULTILINE):
        return int(wav[2]) < int(wav[1]) < UNKNOWN_WAV_LENGTH
    if sphere := re.match(rb"(?s)NIST_1A.*?sample_count -i (\d+)", head):
        return frames < int(sphere[1])
    return "lacks an end-of-stream bit" in libsndfile_log and "Junk after the last page" in libsndfile_log


@lru_cache(maxsize=1)  # the segments of a recording are read in a row
def _output_of(command: str) -> bytes:
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise UserError(f"`{command}|` failed: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return done.stdout
