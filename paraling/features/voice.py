"""A cheap description of a voice, for finding speakers whatever the streams are."""

import numpy as np

from paraling.features.base import Clip, Extractor, Outputs
from paraling.features.spectral import FBANK_BANDS, fbank

SPEECH_RANGE = 5.0  # natural log of energy (22 dB) below the loud frames


class Voice(Extractor):
    """The mean and deviation of FBANK over the frames loud enough to be speech."""

    def extract(self, clip: Clip) -> Outputs:
        frames = fbank(clip.samples)
        energy = frames[:, FBANK_BANDS]
        speech = frames[energy > np.quantile(energy, 0.95) - SPEECH_RANGE]
        return {"feats": np.concatenate([speech.mean(axis=0), speech.std(axis=0)])}
