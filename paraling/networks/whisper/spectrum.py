"""The constants of Whisper's log-mel spectrum."""

import numpy as np

from paraling.formats.samples import SAMPLE_RATE
from paraling.types import Floats

WINDOW, HOP = 400, 160  # samples
LONGEST = 30 * SAMPLE_RATE
POWER_FLOOR = 1e-10
DECADES = 8  # of power below the greatest, where the spectrum is cut off


def mel_filters(bands: int) -> Floats:
    """Bands × frequencies: triangles of equal area on Slaney's scale, which is linear up to 15 mel, or 1 kHz."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / log_step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(log_step * (mels - 15)))
    frequencies = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(frequencies, each, [0, 2 / np.ptp(each), 0]) for each in corners], np.float32)
