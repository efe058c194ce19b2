#!/usr/bin/env python3
"""Combine the streams' answers into the systems `fusion` and `fusion-global`, in <exp>/<target>/<fold>/systems/.

The weights are fitted on the answers for held-out training utterances. The fusion's own .cv.scp has each
group of those speakers under weights that were fitted on the others.
"""

from paraling.experiment.stages.fusion import FUSE
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(FUSE, __doc__)
