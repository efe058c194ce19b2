#!/usr/bin/env python3
"""Write <feats>/<stream>/feats.scp, one vector an utterance, for each stream that needs no fitting.

`compare` comes from the openSMILE pass of make_frame_feats.py. <data> may also be a single data directory.
"""

import shutil
from functools import partial
from pathlib import Path

from paraling.errors import UserError, some_of
from paraling.features.base import ByProduct, Extractor
from paraling.formats.archive import Archive, write_archive
from paraling.formats.tables import read_table
from paraling_cli.extraction import check_supplied_features, extract
from paraling_cli.layout import STREAM_GROUPS, chosen_streams
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task


def gather(scp: Path, out: Path) -> None:
    write_archive(out / "feats.scp", Archive(scp).items())
    shutil.copy(scp.with_suffix(".columns"), out / "feats.columns")


def refuse_seen_test_audio(data: Path, name: str, extractor: Extractor) -> None:
    seen = extractor.trained_on()
    for table in sorted(data.glob("fold*/test/utt2checksum")) if seen else []:
        if leaked := [key for key, checksum in read_table(table).items() if checksum in seen]:
            raise UserError(
                f"The model of `{name}` was trained on test utterances of {table.parent}: {some_of(leaked)}.\n"
                "Train it on other speakers."
            )


def main(step: Step) -> None:
    streams = chosen_streams(step.settings)
    check_supplied_features(step)
    for name, stream in streams.items():
        if isinstance(stream, ByProduct):
            scp = step.args.feats / stream.frames / f"{stream.output}.scp"
            step.run(
                name,
                [Task(step.args.feats / name, "gather", partial(gather, scp), step.archive_files(scp))],
                here=True,
            )
        elif isinstance(stream, Extractor):
            refuse_seen_test_audio(step.args.data, name, stream)
            extract(step, "vectors", {name: stream})


if __name__ == "__main__":
    run_step(main, __doc__, "data feats", STREAM_GROUPS)
