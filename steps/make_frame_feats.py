#!/usr/bin/env python3
"""Write <feats>/<kind>/feats.scp for --frames, and for the frames that the streams and speaker clustering need.

<data> may also be a single data directory.
"""

from paraling.features.base import FrameOptions
from paraling.features.registry import FRAMES
from paraling.speakers.options import ClusterOptions, StandardizeOptions
from paraling_cli.extraction import extract
from paraling_cli.layout import STREAM_GROUPS, needed_frames
from paraling_cli.step import Step, run_step


def main(step: Step) -> None:
    wanted = needed_frames(step.settings) | set(step.settings[FrameOptions].frames)
    extract(
        step,
        "frames",
        {name: kind(step.settings[kind.options_type]) for name, kind in FRAMES.items() if name in wanted},
    )


if __name__ == "__main__":
    run_step(main, __doc__, "data feats", [FrameOptions, *STREAM_GROUPS, ClusterOptions, StandardizeOptions])
