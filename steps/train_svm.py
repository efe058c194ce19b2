#!/usr/bin/env python3
"""Train an SVM or ridge regression for each stream. Cross-validation chooses C, the size and the standardisation.

Writes the systems <stream> and <stream>-global to <exp>/<target>/<fold>/systems/: answers for the test set
(.test.scp) and for held-out training utterances (.cv.scp), what was chosen (.json), and the model (.npz).
"""

from paraling.experiment.stages.classifiers import TRAIN_SVM
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(TRAIN_SVM, __doc__)
