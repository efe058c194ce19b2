#!/usr/bin/env python3
"""Write each stream's vectors as the SVM sees them, for inspection or for a classifier of your own.

Writes global.scp and speaker.scp to <exp>/<target>/<fold>/standardized/<stream>/. Statistics come from the
training set, and test speakers from cluster_speakers.py. Recipes skip this step: train_svm.py does it in memory.
"""

from paraling.experiment.stages.standardized import STANDARDIZE_FEATS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(STANDARDIZE_FEATS, __doc__)
