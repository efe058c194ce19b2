import numpy as np
import pytest
import soundfile
from scipy.signal import welch

from paraling.errors import UserError
from paraling.frames.copies import AugmentOptions
from paraling.frames.degradation import DEGRADATIONS, Degrader
from paraling.frames.noises import room_response
from paraling.frames.silence import trim_silence
from paraling.settings import options_of

TIMES = np.arange(16000) / 16000
VOICE = (0.05 * np.sign(np.sin(2 * np.pi * 130 * TIMES)) * np.hanning(16000)).astype("f")


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


@pytest.mark.parametrize("kind", DEGRADATIONS)
def test_a_copy_follows_from_its_seed_and_keeps_the_length_and_all_but_level_the_power(kind):
    first, again, other = (Degrader()(VOICE, kind, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.allclose(first, other, atol=1e-4)
    assert first.shape == VOICE.shape and (decibels(first) == pytest.approx(decibels(VOICE))) == (kind != "level")


@pytest.mark.parametrize("kind", DEGRADATIONS)
def test_any_audio_gives_a_finite_copy_within_full_scale(kind, rng):
    for samples in VOICE[8000:8001], VOICE[8000:8300], np.zeros(900, "f"), 20 * VOICE:
        for _ in range(4):
            copy = Degrader()(samples, kind, rng)
            assert len(copy) == len(samples) and np.abs(copy).max() <= 1


def test_a_copy_at_another_level_does_not_tell_the_level_of_its_original():
    loud, quiet = (Degrader()(gain * VOICE, "level", np.random.default_rng(0)) for gain in (1, 0.01))
    np.testing.assert_allclose(loud, quiet, atol=1e-6)


def test_noise_lies_8_to_25_db_below_the_speech_however_much_silence_surrounds_it(rng):
    padded = np.pad(VOICE, 32000)
    ratios = [decibels(trim_silence(padded)) - decibels(Degrader().noise(padded, rng) - padded) for _ in range(12)]
    assert 8 <= min(ratios) < 14 and 19 < max(ratios) <= 25


def test_a_room_falls_by_60_db_in_the_length_of_its_response(rng):
    for _ in range(5):
        response = room_response(rng)
        tenths = [decibels(part) for part in np.array_split(response, 10)]
        assert tenths[4] - tenths[9] == pytest.approx(30, abs=8)


def test_a_band_limit_removes_the_top_and_the_bottom(rng):
    for _ in range(5):
        frequencies, power = welch(Degrader().band(rng.normal(size=16000), rng), 16000, nperseg=2048)
        middle = power[(frequencies > 800) & (frequencies < 2500)].mean()
        assert power[2] < middle / 30 and power[-8:].mean() < middle / 5


def test_a_users_noise_and_room_serve_for_about_half_of_the_copies(tmp_path, rng):
    (tmp_path / "noises").mkdir()
    soundfile.write(
        tmp_path / "noises/whine.flac", 0.3 * np.sin(2 * np.pi * 5000 * np.arange(40 * 16000) / 16000), 16000
    )
    echo = np.zeros(8000)
    echo[[500, 4500]] = 0.8, 0.4
    soundfile.write(tmp_path / "echo.wav", echo, 16000)
    degrader = options_of(
        AugmentOptions, augment_noises=tmp_path / "noises", augment_rooms=tmp_path / "echo.wav"
    ).degrader()
    added = [np.abs(np.fft.rfft(degrader.noise(VOICE, rng) - VOICE)).argmax() for _ in range(20)]
    assert 5 <= added.count(5000) <= 15
    echoed = 0.8 * VOICE + 0.4 * np.pad(VOICE, (4000, 0))[:16000]
    assert 5 <= sum(np.allclose(degrader.room(VOICE, rng), echoed, atol=1e-4) for _ in range(20)) <= 15
    with pytest.raises(UserError, match="--augment-rooms: there is no audio"):
        options_of(AugmentOptions, augment_rooms=tmp_path / "none").degrader()


def test_an_utterances_copies_differ_in_kind_and_kinds_are_evenly_spread():
    options = options_of(AugmentOptions)
    assert sorted(options.plan("abc", copy)[0] for copy in range(1, 6)) == sorted(DEGRADATIONS)
    _, counts = np.unique([options.plan(str(number), 1)[0] for number in range(2000)], return_counts=True)
    assert np.abs(counts - 400).max() < 60
    assert [options.count(size) for size in (10, 100, 240, 5000)] == [5, 3, 1, 1]


def test_noise_before_and_after_speech_is_trimmed_as_silence_is_but_a_held_vowel_is_whole(rng):
    noisy = np.pad(VOICE, 16000) + rng.normal(0, 0.004, 48000).astype("f")
    assert 12000 < len(trim_silence(noisy)) < 20000 and len(trim_silence(noisy, and_noise=False)) == 48000
    vowel = np.sin(2 * np.pi * 130 * TIMES) * (1 + 0.3 * np.sin(2 * np.pi * 2 * TIMES))
    assert len(trim_silence(vowel)) == 16000
