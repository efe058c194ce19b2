#!/usr/bin/env python3
"""Join the utterances of <chunks> into long recordings, and write their data directory to <data>/all.

<chunks>/utt2recording names each chunk's recording. Chunks are joined in the natural order of their ids, so
that 2 comes before 10, or by their start if they are segments of one file.
"""

from paraling.experiment.importing.joining import JOIN_CHUNKS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(JOIN_CHUNKS, __doc__)
