#!/usr/bin/env python3
"""Train frame DNNs in pairs, on complementary halves of the training speakers.

Writes <exp>/<target>/<fold>/dnn/nets/pair<N>.npz, and pair<N>.utt2net, which says which of the two saw each
utterance. None sees a development set, on which they are judged. Does nothing unless a stream uses frame posteriors.
"""

from paraling.experiment.stages.frame_networks import TRAIN_DNN
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(TRAIN_DNN, __doc__)
