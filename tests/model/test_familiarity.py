"""The sounds here are made otherwise than the decoys from which a model learns."""

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, lfilter, sosfilt

from helpers import corpus
from paraling.formats.audio import read_audio
from paraling.model.familiarity import NO_SOUND, SILENCE, Familiarity

RATE = 16000
TIMES = np.arange(3 * RATE) / RATE


def tone(pitch, vibrato=0):
    phase = 2 * np.pi * np.cumsum(pitch * (1 + vibrato * np.sin(35 * TIMES))) / RATE
    return sum(np.sin(number * phase) / number for number in range(1, 7))


def other_sounds(rng):
    return {
        "hiss": rng.normal(size=len(TIMES)),
        "rumble": lfilter([1], [1, -0.99], rng.normal(size=len(TIMES))),
        "hum": tone(50),
        "chord": tone(220) + tone(277) + tone(330),
        "melody": tone(np.repeat([262, 330, 392, 349, 294, 262], RATE // 2), vibrato=0.01),
    }


def at_peak(samples, peak):
    return (samples * peak / np.abs(samples).max()).astype("f")


def fitted(files):
    return Familiarity.fit(map(read_audio, files), np.arange(len(files)) % 3, 250, seed=0)


def test_a_model_of_speech_judges_other_speakers_and_no_other_sound(rng):
    actors = sorted(corpus("ravdess").glob("Actor_*"))
    familiarity = fitted([file for actor in actors[:18] for file in sorted(actor.iterdir())[::9]])
    for name, sound in other_sounds(rng).items():
        assert familiarity(at_peak(sound, 0.9)) == familiarity(at_peak(sound, 0.01)) == (False, NO_SOUND), name
    assert familiarity(np.zeros(RATE, "f")) == (False, SILENCE)

    held_out = [read_audio(file) for actor in actors[18:] for file in sorted(actor.iterdir())[::20]]
    assert sum(familiarity(samples) != (True, "") for samples in held_out) <= 2
    speech = at_peak(held_out[1], 0.1)
    loudest = np.abs(speech).argmax()
    for word, samples in {
        "noisy": speech + rng.normal(0, speech.std() / 3, len(speech)),
        "clipped": np.clip(speech, -0.02, 0.02),
        "band-limited": sosfilt(butter(12, 3000, fs=RATE, output="sos"), speech),
        "too short": speech[loudest - 4000 : loudest + 4000],
        "mostly empty": np.pad(speech, 40 * RATE),
    }.items():
        verdict = familiarity(samples.astype("f"))
        assert verdict.is_judged and word in verdict.warning, word


def test_a_model_of_sustained_vowels_judges_those_of_others(rng):
    files = sorted(corpus("als").glob("*/*_a.flac"))
    familiarity = fitted(files[::2])
    assert all(familiarity(read_audio(file)).is_judged for file in files[1::2])
    assert not any(familiarity(at_peak(other_sounds(rng)[name], 0.3)).is_judged for name in ("hiss", "hum", "chord"))


@pytest.mark.parametrize("length", [1, 500, 1600])
def test_the_shortest_audio_gets_a_verdict(finished, voices, length):
    familiarity = Familiarity.load(finished.work / "exp/label/model")
    assert familiarity(soundfile.read(voices / "voice01-calm-1.flac", dtype="float32")[0][2000:][:length]).warning


def test_silent_training_audio_teaches_only_silence():
    familiarity = Familiarity.fit([np.zeros(RATE, "f")] * 2, np.arange(2), 2, seed=0)
    assert familiarity(np.zeros(RATE, "f")) == (False, SILENCE) and familiarity(at_peak(tone(50), 0.1)) == (True, "")
