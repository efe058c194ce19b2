"""Audio from a file, a Kaldi command or archive, or memory, read as 16 kHz mono."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from paraling.errors import UserError
from paraling.formats.decoding import BLOCK_SAMPLES, TRUNCATED, Content, Recording, open_recording
from paraling.formats.ffmpeg import PADDING_SECONDS
from paraling.formats.samples import INT16_SCALE, NO_SAMPLES, SAMPLE_RATE, Converter, Decoded, conform
from paraling.types import Floats

Audio = str | os.PathLike[str] | bytes | IO[bytes] | ArrayLike
MOST_HOURS = 3
MOST_CHANNELS = 64
MAX_OVERSHOOT = 0.5  # seconds by which a segment may pass the end of its recording, as in Kaldi
TOO_LONG = f"over the limit of {MOST_HOURS} hours. Cut it into segments."
CHANNEL_NAMES = {"l": 0, "left": 0, "r": 1, "right": 1} | {letter: index for index, letter in enumerate("abcdefgh")}


@dataclass(frozen=True)
class AudioSource:
    """A value of wav.scp (a path, `file.ark:offset`, or a command that ends in `|`), and a part of it."""

    location: str
    start: float = 0.0  # seconds
    end: float = -1.0  # negative: to the end
    channel: int | None = None  # from 0; None mixes them
    is_file: bool = False  # whatever its name looks like

    @property
    def is_command(self) -> bool:
        return self.location.endswith("|") and not self.is_file

    @property
    def file(self) -> str:
        """The file that holds it, unless it is a command."""
        path, _, offset = self.location.rpartition(":")
        in_archive = path and offset.isdecimal() and not self.is_file and not os.path.isfile(self.location)
        return path if in_archive else self.location

    def _content(self) -> Content:
        if self.is_command:
            return _output_of(self.location[:-1])
        if self.file != self.location:
            return _entry_of(self.file, int(self.location.rpartition(":")[2]))
        return self.location

    @contextmanager
    def open(self) -> Iterator[Recording]:
        last = None if self.end < 0 else self.end
        with _named(self.location), open_recording(self._content(), last, self.is_command) as recording:
            yield recording

    def decode(self, kept_offset: float = 0) -> Decoded:
        with self.open() as recording:
            return self._decode(recording, kept_offset)

    def read(self) -> Floats:
        return self.decode().samples

    def _decode(self, recording: Recording, kept_offset: float) -> Decoded:
        rate = recording.rate
        if max(self.start, self.end - MAX_OVERSHOOT) > recording.seconds:
            reach = max(self.start, self.end)
            raise UserError(f"the segment reaches {reach:g} s, and so ends after its {recording.seconds:.2f} s.")
        if (recording.seconds if self.end < 0 else self.end) - self.start > MOST_HOURS * 3600:
            raise UserError(TOO_LONG)
        first = round(self.start * rate)
        count = None if self.end < 0 else round(self.end * rate) - first
        decoded = conform(_cut(recording.blocks(first), count, self.channel, rate), rate, kept_offset)
        _refuse_truncated(recording, decoded.frames, min(recording.frames - first, count or recording.frames))
        return decoded


def _refuse_truncated(recording: Recording, frames: int, expected: int) -> None:
    if recording.is_gapless and frames < expected - PADDING_SECONDS * recording.rate:
        raise UserError(TRUNCATED)


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{name}: {error}") from error


def _channel_of(block: Floats, channel: int | None) -> Floats:
    if channel is not None and channel >= block.shape[1]:
        raise UserError(f"it has {block.shape[1]} channel(s), and so no channel {channel}, counting from 0.")
    return block if channel is None else block[:, [channel]]


def _cut(blocks: Iterator[Floats], count: int | None, channel: int | None, rate: float) -> Iterator[Floats]:
    done = 0
    for block in blocks:
        yield _channel_of(block[: None if count is None else count - done], channel)
        if (done := done + len(block)) >= (count or np.inf):
            return
        if done > MOST_HOURS * 3600 * rate:
            raise UserError(TOO_LONG)


def _array_blocks(audio: Any) -> Iterator[Floats]:
    if hasattr(audio, "detach"):  # a tensor, which may be on a GPU, in bfloat16 or part of a graph
        audio = (audio.float() if audio.is_floating_point() else audio).detach().cpu()
    try:
        array = np.asarray(audio)
    except ValueError:  # rows of unequal lengths
        array = np.asarray(None)
    if array.dtype.kind not in "fiu" or not array.ndim:
        raise UserError("audio is a path, a file's bytes, an open binary file, or numbers. Several go to predict_many.")
    array = np.atleast_2d(array.squeeze())
    array = array.T if 0 < len(array) <= array.shape[1] or not array.shape[1] else array
    if array.ndim != 2 or array.shape[1] > MOST_CHANNELS:
        raise UserError(f"it is samples of at most {MOST_CHANNELS} channels, but has the shape {np.shape(audio)}.")
    if array.dtype == np.uint8:
        centre, scale = 128, 128
    elif array.dtype == np.int32:
        centre, scale = 0, 1 << 31
    elif array.dtype.kind == "f":
        centre, scale = 0, 1
    elif array.dtype in (np.int16, np.int64) and -INT16_SCALE <= array.min(initial=0) <= array.max(initial=0) < 1 << 15:
        centre, scale = 0, INT16_SCALE  # Python's integers become int64
    else:
        raise UserError("samples are floats from −1 to 1, 16-bit integers, int32 or uint8.")
    for start in range(0, len(array), BLOCK_SAMPLES):
        yield (array[start : start + BLOCK_SAMPLES].astype(np.float32, order="C") - centre) / scale


def read_audio(audio: Audio, rate: float | None = None, channel: int | None = None, kept_offset: float = 0) -> Floats:
    """A path, a file's bytes, an open file; or an array, a tensor or a list of samples, with their `rate`."""
    if isinstance(audio, str | os.PathLike):
        return AudioSource(os.fspath(audio), channel=channel, is_file=True).decode(kept_offset).samples
    with _named("the audio"):
        if hasattr(audio, "read"):
            if "b" not in str(getattr(audio, "mode", "b")):
                raise UserError("open its file in binary mode, with 'rb'.")
            audio = audio.read()
        if isinstance(audio, bytes | bytearray | memoryview):
            with open_recording(bytes(audio)) as recording:
                return AudioSource("", channel=channel)._decode(recording, kept_offset).samples
        if rate is None or not 1000 <= rate <= 1e6:
            raise UserError("an array of samples needs its `rate`, in Hz.")
        return conform(_cut(_array_blocks(audio), None, channel, rate), rate, kept_offset).samples


def stream_audio(audio: Audio, rate: float | None = None, channel: int | None = None) -> Iterator[Floats]:
    """What `read_audio` gives, in blocks. A path's is never whole in memory, has any length, and keeps its offset."""
    if not isinstance(audio, str | os.PathLike):
        yield read_audio(audio, rate, channel)
        return
    with AudioSource(os.fspath(audio), is_file=True).open() as recording:
        convert = Converter(recording.rate)
        yield from convert(_channel_of(block, channel) for block in recording.blocks(0))
        if not convert.frames:
            raise UserError(NO_SAMPLES)
        _refuse_truncated(recording, convert.frames, recording.frames)


def write_audio(path: Path, samples: Floats) -> None:
    """FLAC, or WAV of floats."""
    if path.suffix == ".wav":
        from scipy.io import wavfile  # libsndfile would stamp the time into it, and so change its digest

        wavfile.write(path, SAMPLE_RATE, samples.astype(np.float32))
    else:
        import soundfile

        soundfile.write(path, samples, SAMPLE_RATE)


def _entry_of(archive: str, offset: int) -> bytes:
    """A WAV file, as Kaldi's wav-copy stores it; or a file of any format, as kaldiio does."""
    with open(archive, "rb") as file:
        file.seek(min(offset, size := os.path.getsize(archive)))
        head = file.read(6)
        if head.startswith(b"RIFF"):
            head += file.read(2)
            return head + file.read(min(int.from_bytes(head[4:], "little"), size))
        if head.startswith(b"AUDIO"):
            return file.read(min(int.from_bytes(file.read(head[-1]), "little"), size))
    raise UserError("no audio starts at that byte of the archive.")


@lru_cache(maxsize=1)  # the segments of a recording are read in a row
def _output_of(command: str) -> bytes:
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode not in (0, 128 + signal.SIGPIPE):  # that signal only means that a later program had enough
        raise UserError(f"it failed: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return done.stdout
