#!/usr/bin/env python3
"""Find the speakers of each test set, and write <exp>/speakers/<fold>/utt2spk.

Beside it, utt2conditions groups the speakers who were recorded unlike the training set, and train_utt2spk has the
training speakers as the same blind method finds them, a few at a time. Does nothing with --standardize global.
"""

from paraling.experiment.stages.speakers import CLUSTER_SPEAKERS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(CLUSTER_SPEAKERS, __doc__)
