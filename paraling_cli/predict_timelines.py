"""The TextGrid and the plot that `paraling predict` makes of one recording."""

import argparse
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path

from paraling.engine.backups import write_output
from paraling.formats.audio import AudioSource
from paraling.formats.phones import Phone, write_textgrid
from paraling.model.prediction import Turn, Window
from paraling.model.predictor import Model


def draw_windows(args: argparse.Namespace, file: Path, windows: list[Window], model: Model) -> None:
    if args.textgrid:  # each moment goes to the window whose centre is nearest
        edges = [0, *((before.centre + after.centre) / 2 for before, after in pairwise(windows)), windows[-1].end]
        marks = [Phone(*span, window.label) for span, window in zip(pairwise(edges), windows, strict=True)]
        write_output(args.textgrid, partial(write_textgrid, tiers={model.manifest.target: marks}, seconds=edges[-1]))
    if args.plot:
        from paraling.report.plotting import save_figure
        from paraling.report.timelines import windows_figure

        write_output(args.plot, partial(save_figure, windows_figure(file.name, windows, model.target)))


def draw_turns(args: argparse.Namespace, file: Path, turns: list[Turn], model: Model) -> None:
    if not args.textgrid and not args.plot:
        return
    with AudioSource(str(file), is_file=True).open() as recording:
        seconds = max(recording.seconds, turns[-1].end)
    speakers = defaultdict(list)
    for turn in turns:
        speakers[turn.speaker or model.manifest.target].append(turn)
    if args.textgrid:
        tiers = {name: [Phone(turn.start, turn.end, turn.label) for turn in own] for name, own in speakers.items()}
        write_output(args.textgrid, partial(write_textgrid, tiers=tiers, seconds=seconds))
    if args.plot:
        from paraling.report.plotting import save_figure
        from paraling.report.timelines import turns_figure

        write_output(args.plot, partial(save_figure, turns_figure(file.name, speakers, seconds, model.target)))
