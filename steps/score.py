#!/usr/bin/env python3
"""Score each system on the pooled test sets. Only this stage reads test labels.

Writes <exp>/results.csv, speakers.csv and summary.txt; and under <exp>/<target>/, truth.csv,
predictions/<system>.csv, confusion/<system>.csv, people/<system>.csv and any submission files.
"""

from paraling.experiment.stages.scores import SCORE
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(SCORE, __doc__)
