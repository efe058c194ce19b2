#!/usr/bin/env python3
"""Write <feats>/<stream>/feats.scp, one vector an utterance, for each stream that needs no fitting.

`compare` comes from the openSMILE pass of make_frame_feats.py. <data> may also be a single data directory.
"""

from paraling.experiment.stages.features import MAKE_UTTERANCE_FEATS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(MAKE_UTTERANCE_FEATS, __doc__)
