import contextlib
import io
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, resample_poly

from helpers import encode
from paraling.errors import UserError
from paraling.formats.audio import AudioSource, read_audio


def tone(rate, seconds=1):
    return 0.4 * np.sin(2 * np.pi * 440 * np.arange(rate * seconds) / rate)


@pytest.mark.parametrize(
    ("container", "subtype", "rate"),
    [
        ("WAV", "PCM_16", 48000), ("WAV", "PCM_24", 44100), ("WAV", "PCM_32", 8000), ("WAV", "FLOAT", 16000),
        ("FLAC", "PCM_16", 22050), ("OGG", "VORBIS", 44100), ("OGG", "OPUS", 48000), ("MP3", "MPEG_LAYER_III", 44100),
        ("NIST", "PCM_16", 16000), ("NIST", "ULAW", 8000),
    ],
)  # fmt: skip
def test_any_format_becomes_16_khz_mono(tmp_path, container, subtype, rate):
    path = tmp_path / "ü b.audio"
    soundfile.write(path, np.outer(tone(rate), [1.5, 0.5]), rate, subtype, format=container)
    samples = AudioSource(str(path)).read()
    assert len(samples) == 16000
    assert np.abs(samples - tone(16000))[2000:-2000].max() < 0.05


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "nist", "aiff", "au", "rf64"])
def test_a_truncated_file_is_named(tmp_path, suffix, rng):
    path = tmp_path / f"cut.{suffix}"
    soundfile.write(path, rng.uniform(-0.5, 0.5, 80000), 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match=r"cut.\w+: truncated"):
        AudioSource(str(path)).read()


def test_a_wav_written_to_a_pipe_is_read_whole(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", tone(16000), 16000)
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    path.write_bytes(content)
    assert len(AudioSource(str(path)).read()) == 16000


def test_segments_of_files_and_of_commands(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", tone(16000, 2), 16000)
    whole = AudioSource(str(path)).read()
    for location in str(path), f"cat {path} |":
        assert np.array_equal(AudioSource(location, 0.5, 1.25).read(), whole[8000:20000])
        assert np.array_equal(AudioSource(location, 1.5, -1).read(), whole[24000:])
        with pytest.raises(UserError, match="ends after"):
            AudioSource(location, 1, 3).read()
    with pytest.raises(UserError, match="failed"):
        AudioSource(f"cat {path} /nonexistent |").read()


@pytest.fixture(scope="module")
def sound():
    """Six seconds at 16 kHz, in which no two stretches are alike."""
    rng = np.random.default_rng(0)
    phase = np.cumsum(np.interp(np.arange(96000), np.linspace(0, 96000, 60), rng.uniform(200, 1500, 60))) / 16000
    return 0.3 * np.sin(2 * np.pi * phase)


def agreement(samples, wanted, most_lag=0):
    """The correlation at the best lag within `most_lag` samples."""
    products = correlate(np.pad(samples, most_lag + len(wanted))[len(wanted) :], wanted, "valid")[: 2 * most_lag + 1]
    return products.max() / np.sum(wanted**2)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "more"),
    [
        ("phone.m4a", "aac", 44100, {}), ("lossless.m4a", "alac", 16000, {}), ("bare.aac", "aac", 16000, {}),
        ("browser.webm", "libopus", 48000, {"live": "1"}), ("film.webm", "libopus", 48000, {"video_seconds": 9}),
        ("film.mp4", "aac", 48000, {"video_seconds": 9}), ("film.mkv", "flac", 16000, {"video_seconds": 2}),
        ("flac.ogg", "flac", 16000, {}), ("mp3.wav", "libmp3lame", 16000, {}), ("g722.wav", "g722", 16000, {}),
        ("low.mp3", "libmp3lame", 16000, {"bit_rate": 8000}), ("old.wma", "wmav2", 44100, {}),
        ("disc.mpg", "mp2", 48000, {}), ("apple.caf", "alac", 16000, {}),
    ],
)  # fmt: skip
def test_whatever_ffmpeg_decodes_is_read_whole_and_in_segments(tmp_path, sound, name, codec, rate, more):
    path = encode(tmp_path / name, resample_poly(sound, rate, 16000), rate, codec, **more)
    whole = AudioSource(str(path)).read()
    assert len(whole) == pytest.approx(96000, abs=2400) and agreement(whole, sound, 2400) > 0.85
    for start in 0.25, 2.5, 4.75:
        segment = AudioSource(str(path), start, start + 1).read()
        assert len(segment) == 16000 and agreement(segment, whole[int(16000 * start) :][:16000], 32) > 0.97
    assert np.array_equal(read_audio(path.read_bytes()), whole)


def test_a_telephones_gsm_and_amr_with_its_pauses(tmp_path, sound):
    soundfile.write(tmp_path / "gsm.wav", resample_poly(sound, 1, 2), 8000, "GSM610")
    assert agreement(AudioSource(str(tmp_path / "gsm.wav")).read(), sound) > 0.9
    speech, pause = b"\x3c" + bytes(range(31)), b"\x7c"  # packets of 20 ms
    assert len(read_audio(b"#!AMR\n" + 50 * speech + 100 * pause + 50 * speech)) == 4 * 16000


def test_lengths_that_a_header_lacks_or_understates(tmp_path, sound):
    def saved(suffix):
        soundfile.write(tmp_path / f"a.{suffix}", sound, 16000)
        return bytearray((tmp_path / f"a.{suffix}").read_bytes())

    wav, flac, mp3, ogg = map(saved, ["wav", "flac", "mp3", "ogg"])
    whole = read_audio(bytes(wav))
    assert np.array_equal(read_audio(wav + b"ID3" + bytes(9000)), whole)
    for size in 0, 32000:
        wav[4:8], wav[40:44] = (36 + size).to_bytes(4, "little"), size.to_bytes(4, "little")
        assert np.array_equal(read_audio(wav), whole)
    flac[22:26] = bytes(4)
    assert np.abs(read_audio(flac) - whole).max() < 1e-4
    untagged = mp3[mp3.index(b"\xff\xf3", 100) :]
    assert b"Xing" not in untagged
    for content, seconds in (untagged, 6), (mp3 + mp3, 12), (ogg + ogg, 12):
        assert len(read_audio(content)) / 16000 == pytest.approx(seconds, abs=0.3)
    (tmp_path / "two.ogg").write_bytes(ogg + ogg)
    assert agreement(AudioSource(str(tmp_path / "two.ogg"), 9, 10).read(), sound[48000:64000], 1600) > 0.9


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.mkv", "flac")])
def test_a_cut_file_is_refused_even_behind_a_large_cover(tmp_path, sound, name, codec):
    options = {"movflags": "faststart"} if name.endswith((".m4a", ".mp4")) else {}
    content = encode(tmp_path / name, sound, 16000, codec, **options).read_bytes()
    cover = b"ID3\x03\0\0\0\x10\0\0" + bytes(1 << 18) if name == "a.mp3" else b""
    with pytest.raises(UserError, match="truncated"):
        read_audio(cover + content[: len(content) * 2 // 3])


def test_damaged_bytes_end_in_audio_or_a_clear_error(tmp_path, sound, rng):
    for name, codec in ("a.m4a", "aac"), ("a.webm", "libopus"), ("a.wav", "pcm_s16le"), ("a.flac", "flac"):
        content = np.frombuffer(encode(tmp_path / name, sound[:8000], 16000, codec).read_bytes(), "u1")
        for _ in range(100):
            changed = content.copy()
            changed[rng.integers(-200, 200, 3)] = rng.integers(256, size=3)
            with contextlib.suppress(UserError):
                assert np.isfinite(read_audio(changed.tobytes())).all()


def test_a_playlist_opens_no_other_file(tmp_path, sound):
    soundfile.write(tmp_path / "private.wav", sound, 16000)
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(UserError, match="not audio"):
        read_audio(tmp_path / "list.m4a")


def test_a_long_recording_is_in_memory_only_once_and_only_at_16_khz(tmp_path):
    path = encode(tmp_path / "long.m4a", np.zeros(48000 * 200), 48000, "alac")
    tracemalloc.start()
    samples = AudioSource(str(path)).read()
    assert tracemalloc.get_traced_memory()[1] < 1.4 * samples.nbytes == 1.4 * 4 * 16000 * 200
    tracemalloc.stop()


@pytest.mark.parametrize("rate", [16000, 44100, 8000])
def test_an_offset_or_a_channels_polarity_changes_no_sample(sound, rate):
    clean = np.round(32768 * np.pad(resample_poly(sound[:20001], rate, 16000), rate)) / 32768
    wanted, offset = read_audio(clean, rate), 3277 / 32768
    for changed in clean + offset, np.c_[clean, -clean], np.c_[clean + offset, offset - clean, clean]:
        np.testing.assert_allclose(read_audio(changed, rate), wanted, atol=2e-5)
    np.testing.assert_allclose(read_audio(np.c_[-clean, clean], rate), -wanted, atol=1e-6)


def test_two_voices_are_mixed_or_taken_by_channel(sound):
    call = np.c_[sound, sound[::-1]]
    np.testing.assert_allclose(read_audio(call, 16000), call.mean(axis=1), atol=1e-3)
    np.testing.assert_allclose(read_audio(call, 16000, channel=1), sound[::-1], atol=1e-3)
    with pytest.raises(UserError, match="no channel 2"):
        read_audio(call, 16000, channel=2)


def test_every_form_of_audio_in_memory_reads_as_its_file_does(tmp_path, sound):
    import torch

    soundfile.write(path := tmp_path / "a.wav", np.c_[sound, sound], 22050)
    wanted, (integers, rate) = read_audio(path), soundfile.read(path, dtype="int16")
    floats = integers / 32768
    with path.open("rb") as file:
        for audio in path.read_bytes(), io.BytesIO(path.read_bytes()), file:
            assert np.array_equal(read_audio(audio), wanted)
    tensor = torch.tensor(floats.T, requires_grad=True)
    for audio in integers, integers.astype("i4") << 16, integers[:, 0].tolist(), floats.tolist(), tensor, tensor[:1]:
        assert np.array_equal(read_audio(audio, rate), wanted)
    for audio in [str(path)], None, [[1.0], []], np.zeros((99, 99)), np.zeros(0), integers.astype(float), [1 << 20]:
        with pytest.raises(UserError):
            read_audio(audio, rate)
    soundfile.write(path, integers.astype("f"), rate, "FLOAT")
    with pytest.raises(UserError, match="If they are 16-bit values"):
        read_audio(path)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "m4a"])
def test_a_file_of_a_few_bytes_is_named(tmp_path, suffix):
    for content in b"", b"R", b"RIFF", b"ID3", b"fLaC\0":
        (path := tmp_path / f"a.{suffix}").write_bytes(content)
        with pytest.raises(UserError, match=path.name):
            read_audio(path)
