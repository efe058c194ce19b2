#!/usr/bin/env python3
"""Write <data>/all from a table (CSV, TSV, JSON Lines, xlsx), a folder of audio, or Kaldi data directories."""

from paraling.experiment.importing.corpus import IMPORT_CORPUS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(IMPORT_CORPUS, __doc__)
