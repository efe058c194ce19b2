#!/usr/bin/env python3
"""Export <exp>/<target>/model/, for `paraling predict`; with tasks, a sub-folder for each.

Stages 4 to 8 first run on all labelled data, as the fold `final`, by the protocol that was scored. If a
stream reads supplied transcripts, that fold learns from recognised ones, in <feats>/<stream>-recognized/.
"""

from paraling.experiment.stages.export import EXPORT_MODEL
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(EXPORT_MODEL, __doc__)
