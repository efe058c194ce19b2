"""A cheap description of a voice, for finding speakers whatever the streams are."""

import numpy as np

from paraling.frames.base import Clip, Extractor, Outputs
from paraling.frames.spectral import FBANK_BANDS, fbank
from paraling.types import Floats

SPEECH_RANGE = 5.0  # natural log of energy (22 dB) below the loud frames


def describe_voice(samples: Floats) -> Floats:
    """The mean and deviation of FBANK over the frames loud enough to be speech."""
    frames = fbank(samples)
    energy = frames[:, FBANK_BANDS]
    speech = frames[energy > np.quantile(energy, 0.95) - SPEECH_RANGE]
    return np.concatenate([speech.mean(axis=0), speech.std(axis=0)])


class Voice(Extractor):
    def extract(self, clip: Clip) -> Outputs:
        return {"feats": describe_voice(clip.samples)}
