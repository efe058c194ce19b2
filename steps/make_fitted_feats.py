#!/usr/bin/env python3
"""Pool frames into one vector an utterance, for each stream that is fitted on a fold's training set.

Writes <exp>/<target>/<fold>/<stream>/feats.scp if the stream depends on the labels, and otherwise
<exp>/shared/<fold>/<stream>/<size>/feats.scp, once for all targets.
"""

from paraling.experiment.stages.pooling import MAKE_FITTED_FEATS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(MAKE_FITTED_FEATS, __doc__)
