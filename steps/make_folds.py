#!/usr/bin/env python3
"""Audit <data>/all, add utt2dur and utt2checksum, and write <data>/fold<N>/{train,test}.

The folds follow utt2split (train, dev or test) if there is one, or else spk2fold or utt2fold, or else
--test-folds. With utt2task, each task gets folds of its own. <data>/final<N> trains on all labelled data,
for the exported model.
"""

from paraling.experiment.stages.folds import MAKE_FOLDS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(MAKE_FOLDS, __doc__)
