"""Audio of any rate and channel count, read as 16 kHz mono."""

import io
import re
import subprocess
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import xxhash

from paraling.errors import UserError
from paraling.types import Floats

SAMPLE_RATE = 16000
MOST_HOURS = 3
INT16_SCALE = 32768
MAX_OVERSHOOT = 0.5  # seconds by which a segment may pass the end of its recording, as in Kaldi
UNKNOWN_WAV_LENGTH = 0x7FFF0000  # programs that write to a pipe declare at least this many bytes


@dataclass(frozen=True)
class AudioSource:
    """A value of wav.scp (a path, or a command that ends in `|`) and a span of it in seconds."""

    location: str
    start: float = 0.0
    end: float = -1.0  # negative: to the end

    @property
    def is_command(self) -> bool:
        return self.location.endswith("|")

    def read(self) -> Floats:
        return conform(*self.decode())

    def decode(self) -> tuple[Floats, int]:
        """samples × channels, and their rate."""
        import soundfile

        piped = self.is_command
        try:
            with io.BytesIO(_output_of(self.location[:-1])) if piped else open(self.location, "rb") as raw:
                head = raw.read(1024)
                raw.seek(0)
                with soundfile.SoundFile(raw) as file:
                    rate, (first, count) = file.samplerate, self._span(file.frames, file.samplerate)
                    file.seek(first)
                    samples = file.read(count, dtype="float32", always_2d=True)
                    cut = not piped and _is_cut(file.extra_info, head, file.frames)
        except soundfile.LibsndfileError as error:
            raise UserError(f"{self.location}: empty, damaged or not audio ({error.error_string})") from error
        # An MP3 file without a length tag has only an estimate in its header.
        estimated = file.format == "MP3" and not re.search(rb"Xing|Info|VBRI", head) and self.end < 0
        if cut or (len(samples) < count and not estimated):
            raise UserError(f"{self.location}: truncated; it holds less audio than its header declares.")
        if not len(samples) or not np.isfinite(samples).all():
            raise UserError(f"{self.location}: it has no samples, or some that are not finite.")
        return samples, rate

    def _span(self, frames: int, rate: int) -> tuple[int, int]:
        first = round(self.start * rate)
        last = frames if self.end < 0 else round(self.end * rate)
        if first > frames or last > frames + MAX_OVERSHOOT * rate:
            raise UserError(f"{self.location}: the segment ends after its {frames / rate:.2f} s.")
        if last - first > MOST_HOURS * 3600 * rate:
            raise UserError(f"{self.location}: over the limit of {MOST_HOURS} hours. Cut it into segments.")
        return first, min(last, frames) - first


def conform(samples: Floats, rate: float) -> Floats:
    """Mix samples × channels down and resample them."""
    import soxr

    mono = samples.mean(axis=1)
    resampled = mono if rate == SAMPLE_RATE else soxr.resample(mono, rate, SAMPLE_RATE)
    return resampled if len(resampled) else mono[:1]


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
