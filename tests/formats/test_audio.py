import numpy as np
import pytest
import soundfile

from paraling.errors import UserError
from paraling.formats.audio import AudioSource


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


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "nist"])
def test_a_truncated_file_is_named(tmp_path, suffix, rng):
    path = tmp_path / f"cut.{suffix}"
    soundfile.write(path, rng.uniform(-0.5, 0.5, 80000), 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match="cut"):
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
