#!/usr/bin/env python3
"""Join the utterances of <chunks> into long recordings, and write their data directory to <data>/all.

<chunks>/utt2recording names each chunk's recording. Chunks are joined in the natural order of their ids, so
that 2 comes before 10, or by their start if they are segments of one file.
"""

from paraling.corpus.data_dir import DataDir
from paraling_cli.joining import join_chunks
from paraling_cli.options import Scope
from paraling_cli.step import Step, run_step


def main(step: Step) -> None:
    join_chunks(step, DataDir(step.args.chunks), step.args.data, {})


if __name__ == "__main__":
    run_step(main, __doc__, "chunks data", [Scope])
