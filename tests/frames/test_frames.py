import numpy as np
import opensmile
import pytest
import python_speech_features as reference

from paraling.formats.audio import AudioSource
from paraling.frames.descriptors import descriptors_and_functionals
from paraling.frames.spectral import fbank, mfcc


def with_deltas(frames):
    first = reference.delta(frames, 2)
    return np.hstack([frames, first, reference.delta(first, 2)])


@pytest.mark.parametrize("length", [300, 400, 401, 100_000])
def test_mfcc_and_fbank_match_python_speech_features(rng, length):
    samples = rng.normal(0, 0.1, length).astype(np.float32)
    bands, energy = reference.fbank(samples * 32768.0, nfilt=40, winfunc=np.hamming)
    np.testing.assert_allclose(fbank(samples), with_deltas(np.log(np.c_[bands, energy])), atol=5e-3)
    np.testing.assert_allclose(
        mfcc(samples), with_deltas(reference.mfcc(samples * 32768.0, winfunc=np.hamming)), atol=5e-3
    )


def test_digital_silence_is_no_outlier():
    assert np.abs(fbank(np.zeros(4000, np.float32))).max() < 10


def test_one_opensmile_pass_matches_three(voices):
    samples = AudioSource(str(voices / "voice01-calm-1.flac")).read()
    frames, functionals = descriptors_and_functionals(samples)
    levels = (
        opensmile.Smile(opensmile.FeatureSet.ComParE_2016, level)(samples, 16000) for level in ("lld", "lld_de", "func")
    )
    descriptors, deltas, expected = (np.squeeze(level).T for level in levels)
    assert functionals.shape == (6373,) and np.array_equal(functionals, expected)
    assert len(frames) >= len(descriptors) - 1
    assert np.array_equal(frames, np.hstack([descriptors[: len(frames)], deltas[: len(frames)]]))


def test_full_scale_does_not_wrap_around():
    square = np.sign(np.sin(np.arange(8000) / 10)).astype(np.float32)
    just_under = np.minimum(square, 32767 / 32768)
    assert np.array_equal(descriptors_and_functionals(square)[1], descriptors_and_functionals(just_under)[1])
