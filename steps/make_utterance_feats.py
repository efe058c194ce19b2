#!/usr/bin/env python3
"""Write <feats>/<stream>/feats.scp, one vector an utterance, for each stream that needs no fitting.

`compare` comes from the openSMILE pass of make_frame_feats.py. <data> may also be a single data directory.
"""

import shutil
from functools import partial
from pathlib import Path

from paraling.features.base import ByProduct, Extractor
from paraling.formats.archive import Archive, write_archive
from paraling_cli.extraction import extract
from paraling_cli.layout import STREAM_GROUPS, chosen_streams
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task


def gather(scp: Path, out: Path) -> None:
    write_archive(out / "feats.scp", Archive(scp).items())
    shutil.copy(scp.with_suffix(".columns"), out / "feats.columns")


def main(step: Step) -> None:
    streams = chosen_streams(step.settings)
    for name, stream in streams.items():
        if isinstance(stream, ByProduct):
            scp = step.args.feats / stream.frames / f"{stream.output}.scp"
            step.run(
                name,
                [Task(step.args.feats / name, "gather", partial(gather, scp), step.archive_files(scp))],
                here=True,
            )
        elif isinstance(stream, Extractor):
            extract(step, "vectors", {name: stream})


if __name__ == "__main__":
    run_step(main, __doc__, "data feats", STREAM_GROUPS)
