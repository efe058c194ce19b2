"""What stands in for the padding, so that an utterance is encoded at its own length and not at 30 s.

Simply leaving the padding out is many times faster, but attention has learnt to rest on it, and the upper
layers lose their meaning. So the keys and values of 30 s of padding are computed once, and a weighted sample
of them joins every utterance's own.
"""

import numpy as np

from paraling.networks.whisper.network import Sizes
from paraling.types import Floats, State

PADDING_LEVEL = -0.7  # of the normalised log-mel spectrum, beside speech at a usual level
PADDING_KEYS = 64
SPEECH_POSITIONS = 100  # padding seldom starts sooner than these 2 s
PARTS = ("keys", "values", "log_weights")  # a weight is how many positions a key stands for


def silent_spectrum(sizes: Sizes) -> Floats:
    return np.full((2 * sizes.positions, sizes.bands), PADDING_LEVEL, np.float32)


def sample_layer(queries: Floats, keys: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Systematic sampling in proportion to the attention received, for each head. Each is 1 × heads × time × units."""
    logits = queries[:, :, : 4 * SPEECH_POSITIONS : 2] @ keys.mT / keys.shape[-1] ** 0.5
    attention = np.exp(logits - logits.max(-1, keepdims=True))
    received = (attention / attention.sum(-1, keepdims=True)).mean(2)[..., SPEECH_POSITIONS:] + 1e-12
    received /= received.sum(-1, keepdims=True)
    quantiles = (np.arange(PADDING_KEYS) + 0.5) / PADDING_KEYS
    chosen = np.apply_along_axis(np.searchsorted, -1, received.cumsum(-1), quantiles)
    log_weights = -np.log(PADDING_KEYS * np.take_along_axis(received, chosen, -1))[:, :, None]
    rows = SPEECH_POSITIONS + chosen[..., None]
    return np.take_along_axis(keys, rows, 2), np.take_along_axis(values, rows, 2), log_weights


def as_state(layers: list[tuple[Floats, Floats, Floats]]) -> State:
    return dict(zip(PARTS, map(np.stack, zip(*layers, strict=True)), strict=True))


def log_shares(positions: int) -> Floats:
    """For each number of frames from 0 to a full window, the log of how much of the sampled padding is left."""
    shares = (positions - np.arange(positions + 1)) / (positions - SPEECH_POSITIONS)
    return np.log(shares.clip(1e-30, 1))
