"""Opening a recording. soundfile reads one if it sees all of it, as it is quick and seeks exactly; FFmpeg any other."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import IO, Any

from paraling.errors import UserError
from paraling.formats import ffmpeg
from paraling.types import Floats

Content = str | bytes  # a file's path, or what it holds
BLOCK_SAMPLES = 1 << 20
MP3_WARM_UP = 32 * 1152  # samples; an MP3 frame may use bits that lie many frames before it
UNKNOWN_LENGTH = 0x7E000000  # programs that write to a pipe declare at least this many bytes
TRUNCATED = "truncated; it holds less audio than its header declares."


@dataclass(frozen=True)
class Recording:
    rate: int
    channels: int
    frames: int  # for compressed audio, to within its padding
    blocks: Callable[[int], Iterator[Floats]]  # samples × channels, from a frame on
    is_gapless: bool = True  # whether the blocks must add up to `frames`; a container's times may jump

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


def _opened(content: Content) -> IO[bytes]:
    return io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb")


@lru_cache(maxsize=1)  # the segments of a recording are read in a row
def _survey(content: Content, _version: object, to_the_end: bool) -> ffmpeg.Survey:
    with _opened(content) as file:
        return ffmpeg.survey(file, to_the_end)


def _outgrew_its_header(file: IO[bytes]) -> bool:
    """As a WAV file has whose recorder stopped before it wrote the length."""
    head = file.read(8)
    file.seek(8 + int.from_bytes(head[4:], "little"))
    rest = file.read(4096)
    file.seek(0)
    return head.startswith(b"RIFF") and len(rest) == 4096 and not rest.lstrip(b"\0").startswith(ffmpeg.TAGS)


def _is_cut(libsndfile_log: str) -> bool:
    """FFmpeg does not notice this in WAV or Ogg."""
    if sizes := re.search(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", libsndfile_log, re.MULTILINE):
        return int(sizes[2]) < int(sizes[1]) < UNKNOWN_LENGTH
    return "lacks an end-of-stream bit" in libsndfile_log and "Junk after the last page" in libsndfile_log


def _has_plain_length(sound: Any) -> bool:
    """Whether there is no need to count its packets. libsndfile does not check the length of a SPHERE file."""
    plain = re.match("PCM_|FLOAT|DOUBLE|[UA]LAW", sound.subtype) and sound.format != "NIST"
    return bool(plain) and 0 < sound.frames < 1 << 62 and "should be" not in sound.extra_info


def _soundfile_blocks(sound: Any, last: float | None, first: int) -> Iterator[Floats]:
    import soundfile

    stop = sound.frames if last is None else min(sound.frames, round(last * sound.samplerate))
    try:
        for start in range(first, stop, BLOCK_SAMPLES):
            early = min(start, MP3_WARM_UP) if sound.format == "MP3" else 0
            sound.seek(start - early)
            block = sound.read(early + min(BLOCK_SAMPLES, stop - start), "float32", always_2d=True)[early:]
            yield block
            if len(block) < BLOCK_SAMPLES:
                return
    except soundfile.LibsndfileError as error:
        raise UserError(f"truncated or damaged ({error.error_string})") from error


@contextmanager
def open_recording(content: Content, last: float | None = None, piped: bool = False) -> Iterator[Recording]:
    """Nothing after `last` seconds will be read. A pipe cannot go back to its header, so its length is not checked."""
    import soundfile

    with ExitStack() as stack:
        file, sound, found = stack.enter_context(_opened(content)), None, None
        if not (to_the_end := _outgrew_its_header(file)):
            with suppress(soundfile.LibsndfileError):
                # A descriptor is quicker than Python's file, and unlike a name has no suffix for it to guess by.
                source = os.open(content, os.O_RDONLY) if isinstance(content, str) else file
                sound = stack.enter_context(soundfile.SoundFile(source))
        if sound is not None and not piped and _is_cut(sound.extra_info):
            raise UserError(TRUNCATED)
        whole = sound is not None and sound.seekable() and 0 < sound.frames < 1 << 62
        if not whole or not _has_plain_length(sound):
            status = os.stat(content) if isinstance(content, str) else None
            with suppress(UserError) if whole else ExitStack():  # soundfile knows a few formats that FFmpeg does not
                found = _survey(content, status and (status.st_ino, status.st_mtime_ns, status.st_size), to_the_end)
        if found and found.is_cut and not piped:
            raise UserError(TRUNCATED)
        if found and not (sound is not None and whole and sound.frames / sound.samplerate > found.seconds - 0.001):
            frames = round(found.seconds * found.rate)
            blocks = partial(ffmpeg.blocks, file, to_the_end, found)
            yield Recording(found.rate, found.channels, frames, blocks, is_gapless=False)
        else:
            assert sound is not None
            frames = min(sound.frames, round(found.seconds * sound.samplerate)) if found else sound.frames
            yield Recording(sound.samplerate, sound.channels, frames, partial(_soundfile_blocks, sound, last))
