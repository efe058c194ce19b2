#!/usr/bin/env python3
"""Write <feats>/<kind>/feats.scp for --frames, and for the frames that the streams and speaker clustering need.

<data> may also be a single data directory.
"""

from paraling.experiment.stages.features import MAKE_FRAME_FEATS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(MAKE_FRAME_FEATS, __doc__)
