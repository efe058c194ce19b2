#!/usr/bin/env python3
"""Train a phone recogniser for --tempo-recognizer: a frame DNN on FBANK, and a phone bigram.

<labelled> needs wav.scp and utt2spk. Its utterances that <phones> does not cover are listed in
<recognizer>/unlabelled and not used. The DNN's defaults here are those of conf/recognizer.conf.
"""

from paraling.conf import ROOT
from paraling.experiment.stages.recognizer import TRAIN_PHONE_RECOGNIZER
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(TRAIN_PHONE_RECOGNIZER, __doc__, ROOT / "conf/recognizer.conf")
