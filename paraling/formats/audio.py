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
        import soundfile

        try:
            with (
                io.BytesIO(_output_of(self.location[:-1])) if self.is_command else open(self.location, "rb") as raw,
                soundfile.SoundFile(raw) as file,
            ):
                rate = file.samplerate
                first = round(self.start * rate)
                last = file.frames if self.end < 0 else round(self.end * rate)
                if first > file.frames or last > file.frames + MAX_OVERSHOOT * rate:
                    raise UserError(f"{self.location}: the segment ends after its {file.frames / rate:.2f} s.")
                wanted = min(last, file.frames) - first
                file.seek(first)
                samples = file.read(wanted, dtype="float32", always_2d=True)
                truncated = len(samples) < wanted or (not self.is_command and _lacks_data(file.extra_info))
        except soundfile.LibsndfileError as error:
            raise UserError(f"{self.location}: damaged, or not audio ({error.error_string})") from error
        if truncated:
            raise UserError(f"{self.location}: truncated; it holds less audio than its header declares.")
        if not len(samples) or not np.isfinite(samples).all():
            raise UserError(f"{self.location}: it has no samples, or some that are not finite.")
        return conform(samples, rate)


def conform(samples: Floats, rate: float) -> Floats:
    """Mix samples × channels down and resample them."""
    import soxr

    mono = samples.mean(axis=1)
    return mono if rate == SAMPLE_RATE else soxr.resample(mono, rate, SAMPLE_RATE)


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


def _lacks_data(libsndfile_log: str) -> bool:
    # libsndfile reads a cut WAV file without an error, and notes the fault only in its log.
    found = re.search(r"^data : (\d+) \(should be (\d+)\)", libsndfile_log, re.MULTILINE)
    return found is not None and int(found[2]) < int(found[1]) < UNKNOWN_WAV_LENGTH


@lru_cache(maxsize=1)  # the segments of a recording are read in a row
def _output_of(command: str) -> bytes:
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise UserError(f"`{command}|` failed: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return done.stdout
