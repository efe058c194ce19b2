#!/usr/bin/env python3
"""With --permutations N, run the streams without DNNs again N times, with people's labels exchanged.

Writes their scores to <exp>/<target>/permutations/, from which score.py takes a p-value.
"""

from paraling.experiment.stages.permutations import PERMUTE_LABELS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(PERMUTE_LABELS, __doc__)
