"""Any container's audio track, through PyAV's own copy of FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from paraling.errors import UserError
from paraling.types import Floats

PADDING_SECONDS = 0.15  # the most that a codec adds at a recording's ends
WARM_UP_SECONDS = 1  # decoded before a segment, as packets depend on those before them
FRAME_SAMPLES = 1 << 16
MOST_LOST_PACKETS = 4
PAUSE_BYTES = 8  # a telephone codec sends no more in a pause, and FFmpeg does not decode it
TAGS = b"ID3", b"TAG", b"APETAGEX"  # they lie between the packets of joined MP3 files


@dataclass(frozen=True)
class Survey:
    """What a track's packets show, which a header may not."""

    rate: int
    channels: int
    seconds: float
    origin: float | None  # the time of the first sample; None if no time can be sought
    is_cut: bool


@contextmanager
def _track(file: IO[bytes], to_the_end: bool) -> Iterator[tuple[Any, Any]]:
    import av

    # No protocol is allowed, so that a playlist cannot open other files or the network.
    options = {"protocol_whitelist": "none"} | ({"ignore_length": "1"} if to_the_end else {})
    file.seek(0)
    try:
        with av.open(file, "r", container_options=options) as container:
            if not container.streams.audio:
                raise UserError("it has no audio track.")
            track = container.streams.best("audio") or container.streams.audio[0]
            if track.codec_context is None:
                raise UserError("FFmpeg has no decoder for its audio.")
            yield container, track
    except (av.FFmpegError, OSError, ValueError) as error:  # damage can make it seek to before the file's start
        raise UserError(f"empty, damaged or not audio ({getattr(error, 'strerror', error)}).") from error


def _silence(packet: Any) -> Any:
    import av

    codec = packet.stream.codec_context
    frame = av.AudioFrame("flt", codec.layout, round(packet.duration * packet.time_base * codec.rate))
    frame.planes[0].update(bytes(frame.planes[0].buffer_size))
    frame.rate, frame.pts, frame.time_base = codec.rate, packet.pts, packet.time_base
    return frame


def _frames(packets: Iterator[Any]) -> Iterator[Any]:
    """A packet that cannot be decoded becomes silence, so that later times hold. More than a few are damage."""
    import av

    lost = 0
    for packet in packets:
        try:
            yield from packet.decode()
        except av.FFmpegError:
            lost += packet.size > PAUSE_BYTES and not any(tag in bytes(packet) for tag in TAGS)
            if lost > MOST_LOST_PACKETS:
                raise
            if packet.duration and packet.stream.codec_context.rate:
                yield _silence(packet)


def _first_frame(file: IO[bytes], to_the_end: bool) -> Any:
    with _track(file, to_the_end) as (container, track):
        if frame := next(_frames(container.demux(track)), None):
            return frame
    raise UserError("it has no samples.")


def has_audio(file: IO[bytes]) -> bool:
    try:
        return bool(_first_frame(file, False))
    except UserError:
        return False


def _fits_bit_rate(seconds: float, container: Any, track: Any, first_byte: int) -> bool:
    """FFmpeg reckons the length of a bare stream, such as an MP3 without a tag, from its size and first bit rate."""
    bit_rate = track.codec_context.bit_rate
    return bool(bit_rate) and abs(seconds * bit_rate / 8 / max(container.size - first_byte, 1) - 1) < 0.002


def survey(file: IO[bytes], to_the_end: bool) -> Survey:
    """Reads the packets without decoding them. `to_the_end` ignores the length in a WAV header."""
    first = _first_frame(file, to_the_end)
    with _track(file, to_the_end) as (container, track):
        runs: list[list[int]] = []  # the start and end of each stretch of rising times
        first_byte, others_end = 0, 0.0
        for packet in container.demux():
            if packet.pts is None:
                continue
            end = packet.pts + (packet.duration or 0)
            if packet.stream_index != track.index:
                others_end = max(others_end, float(end * packet.time_base))
            elif runs and (end >= runs[-1][1] or (runs[-1][1] - end) * track.time_base < PADDING_SECONDS):
                runs[-1][1] = max(end, runs[-1][1])
            else:
                first_byte = first_byte or packet.pos or 0
                runs.append([packet.pts, end])
        origin = first.time or 0.0
        ends = [float(end * track.time_base) for _, end in runs] or [origin]
        seconds = sum(ends) - origin - sum(float(start * track.time_base) for start, _ in runs[1:])
        if track.duration:
            declared = float(track.duration * track.time_base)
            missing = declared - seconds
            seconds = min(seconds, declared) if abs(missing) < PADDING_SECONDS else seconds
        else:  # the picture may outlast the sound
            declared = (container.duration or 0) / 1e6
            missing = declared - max(*ends, others_end)
        tolerance = min(1, max(PADDING_SECONDS, declared / 20))
        is_cut = missing > tolerance and not _fits_bit_rate(declared, container, track, first_byte)
        # In a WAV file FFmpeg seeks by the bit rate, which must then be steady and true.
        steady = _fits_bit_rate(seconds, container, track, first_byte) and not track.codec_context.name.startswith(
            "mp3"
        )
        seeks = len(runs) == 1 and (steady or container.format.name != "wav")
    return Survey(first.rate, first.layout.nb_channels, seconds, origin if seeks else None, is_cut)


def _as_floats(frames: Iterator[Any], found: Survey) -> Iterator[Floats]:
    """Joined files may change their rate or channels, and are brought to those of the first."""
    import av

    form, resampler = None, None
    for frame in chain(frames, [None]):
        own = frame and (frame.rate, frame.format.name, frame.layout.name)
        converted: list[Any] = resampler.resample(None) if resampler and own != form else []
        if frame:
            if own != form:
                layout = frame.layout if frame.layout.nb_channels == found.channels else f"{found.channels}c"
                form, resampler = own, av.AudioResampler("flt", layout, found.rate, FRAME_SAMPLES)
            frame.pts = None
            converted += resampler.resample(frame)  # type: ignore[union-attr]
        yield from (each.to_ndarray().reshape(-1, found.channels) for each in converted)


def _packets_from(container: Any, track: Any, time: float, lead: float) -> Iterator[Any]:
    """Those before `time` only warm the decoder up. A seek may land inside one, which is then no damage."""
    import av

    container.seek(int((time - lead) / track.time_base), stream=track)
    packets = container.demux(track)
    for packet in packets:
        if packet.pts is not None and packet.pts * track.time_base >= time:
            return chain([packet], packets)
        with suppress(av.FFmpegError):
            packet.decode()
    return packets


def blocks(file: IO[bytes], to_the_end: bool, found: Survey, first: int) -> Iterator[Floats]:
    """Samples × channels, from the sample `first` to the end."""
    start = first / found.rate
    for lead in WARM_UP_SECONDS, 30 * WARM_UP_SECONDS, start:  # a seek may land too late
        with _track(file, to_the_end) as (container, track):
            if found.origin is None or start <= 2 * lead:
                frames, skipped = _frames(container.demux(track)), 0
            else:
                frames = _frames(_packets_from(container, track, found.origin + start - lead, lead))
                frame = next(frames, None)
                if frame is None or frame.time is None or frame.time - found.origin > start - WARM_UP_SECONDS / 2:
                    continue
                frames, skipped = chain([frame], frames), round((frame.time - found.origin) * found.rate)
            for block in _as_floats(frames, found):
                if skipped + len(block) > first:
                    yield block[max(0, first - skipped) :]
                skipped += len(block)
            return
