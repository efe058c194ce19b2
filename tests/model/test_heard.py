import numpy as np
import pytest
import soundfile
import soxr

from helpers import corpus, encode
from paraling.corpus.fingerprints import Fingerprints, fingerprints_of
from paraling.formats.audio import read_audio
from paraling.model.heard import Heard


def prints_of(files):
    return {file.name: fingerprints_of(read_audio(file)) for file in sorted(files)}


def test_a_copy_is_known_in_any_form_and_another_take_is_not(voices, tmp_path):
    Heard.of(prints_of(voices.glob("voice0[12]-*-1.flac")).values()).save(tmp_path)
    samples = read_audio(voices / "voice01-calm-1.flac")
    soundfile.write(tmp_path / "quiet.wav", soxr.resample(samples, 16000, 44100) / 8, 44100)
    soundfile.write(tmp_path / "phone.wav", soxr.resample(samples, 16000, 8000), 8000, "ULAW")
    soundfile.write(tmp_path / "late.wav", np.r_[np.zeros(5003), samples], 16000)
    encode(tmp_path / "coded.mp3", samples, 16000, "libmp3lame", bit_rate=48000)
    copies = prints_of([*tmp_path.glob("*.wav"), tmp_path / "coded.mp3"])
    others = prints_of(voices.glob("voice0[12]-*-2.flac"))
    assert Heard.load(tmp_path).among(copies | others) == ["coded.mp3", "late.wav", "phone.wav", "quiet.wav"]


def test_silence_is_no_copy_of_silence():
    quiet = {"long": fingerprints_of(np.zeros(16000, "f")), "short": fingerprints_of(np.zeros(1, "f"))}
    assert Heard.of(quiet.values()).among(quiet) == []


def test_a_shared_beep_is_not_enough(rng):
    beep = rng.bytes(32)
    heard = Heard.of([Fingerprints(beep + rng.bytes(96), b"")])
    asked = {"speech": Fingerprints(beep + rng.bytes(96), b""), "only the beep": Fingerprints(beep, b"")}
    assert heard.among(asked) == ["only the beep"]


def test_the_search_finds_what_comparing_all_pairs_would(rng):
    known = rng.integers(2, size=(3000, 256), dtype=np.uint8)
    flips = {f"{count}-{row}": rng.permutation(256) < count for count in (0, 30, 51) for row in range(40)}
    asked = {key: Fingerprints(np.packbits(known[row] ^ flips[key]).tobytes(), b"") for row, key in enumerate(flips)}
    assert Heard(np.packbits(known, axis=1)).among(asked) == list(flips)[:80]


def test_published_originals_are_known_and_their_repetitions_are_not():
    files = [file for actor in ("01", "02") for file in (corpus("ravdess") / f"Actor_{actor}").glob("03-01-0[128]-*")]
    originals = prints_of(corpus("ravdess-originals").iterdir())
    found = Heard.of(originals.values()).among(prints_of(files))
    assert sorted(found) == [name.replace(".wav", ".flac") for name in originals]


@pytest.mark.parametrize("group", ["ALS", "HC"])
def test_the_halves_of_a_held_vowel_are_not_copies(group):
    halves = [np.array_split(read_audio(file), 2) for file in sorted((corpus("als") / group).iterdir())[:12]]
    first, second = ({row: fingerprints_of(pair[half]) for row, pair in enumerate(halves)} for half in (0, 1))
    heard = Heard.of(first.values())
    assert (len(heard.among(first)), heard.among(second)) == (12, [])
