"""From utterance vectors to posteriors: SVMs, calibration and fusion."""
