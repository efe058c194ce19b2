"""`paraling predict`."""

import argparse
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from paraling.corpus.entries import one_line, recording_ids
from paraling.engine.backups import check_output, write_output
from paraling.errors import UserError, explain, some_of
from paraling.formats.audio import CHANNEL_NAMES
from paraling.formats.audio_files import Locator, list_folder, names_audio
from paraling.formats.phones import Phone, write_textgrid
from paraling.formats.samples import SAMPLE_RATE
from paraling.formats.sheets import read_columns
from paraling.formats.tables import csv_writer
from paraling.frames.base import Clip
from paraling.model.predictor import Model, Prediction, Window


def _column_of(table: Path, column: str, files: list[Path]) -> Callable[[Path], str]:
    rows = read_columns(table, ["path", column])
    locate = Locator(table.parent.absolute())
    named = {file.resolve(): one_line(cell) for _, (path, cell) in rows if (file := locate(path))}
    if unnamed := [file for file in files if file.is_file() and not named.get(file.resolve())]:
        raise UserError(f"{table} gives no {column} for {some_of(unnamed)}.")
    return lambda file: named[file.resolve()]


def _speaker_of(how: str | None, files: list[Path]) -> Callable[[Path], str]:
    if how in (None, "cluster", "folder"):
        return lambda file: str(file.absolute().parent)
    return _column_of(Path(how), "speaker", files)


def _check_arguments(args: argparse.Namespace, files: list[Path]) -> None:
    if (args.hop is not None or args.textgrid or args.plot) and args.window is None:
        raise UserError("--hop, --textgrid and --plot go with --window.")
    if args.window is not None and (args.speakers or args.transcripts):
        raise UserError("--speakers and --transcripts do not go with --window, as each window is judged alone.")
    if args.textgrid:
        if names_audio(args.textgrid.name):
            raise UserError(f"--textgrid names the TextGrid to write, but {args.textgrid} is a recording's name.")
        check_output(args.textgrid, ".TextGrid", files)
    if args.plot:
        from paraling.report.plotting import picture_kind

        check_output(args.plot, f".{picture_kind(args.plot)}", files)
    if (args.textgrid or args.plot) and len(files) != 1:
        raise UserError("--textgrid and --plot take one recording.")


def _draw_windows(args: argparse.Namespace, file: Path, windows: list[Window], model: Model) -> None:
    centres = [(window.start + window.end) / 2 for window in windows]
    if args.textgrid:  # each moment goes to the window whose centre is nearest
        edges = [0, *((before + after) / 2 for before, after in pairwise(centres)), windows[-1].end]
        marks = [Phone(*span, window.label) for span, window in zip(pairwise(edges), windows, strict=True)]
        write_output(args.textgrid, partial(write_textgrid, tier=model.manifest.target, marks=marks))
    if args.plot:
        from paraling.report.plotting import save_figure
        from paraling.report.timelines import windows_figure

        posteriors = np.array([list(window.probabilities.values()) for window in windows])
        write_output(args.plot, partial(save_figure, windows_figure(file.name, centres, posteriors, model.classes)))


def predict(args: argparse.Namespace) -> None:
    listings = {path: list_folder(path) for path in args.audio if path.is_dir()}
    found = {path: listings[path].audio if path in listings else [path] for path in args.audio}
    if others := [other for listing in listings.values() for other in listing.others]:
        print(f"paraling: left out, as they are hidden or no audio: {some_of(others)}", file=sys.stderr)
    files = list(dict.fromkeys(file for listed in found.values() for file in listed))
    windowed = args.window is not None
    _check_arguments(args, files)
    speaker_of = _speaker_of(args.speakers, files)
    text_of = _column_of(args.transcripts, "text", files) if args.transcripts else lambda _: None
    model, ids, write_row = Model(args.model, args.device), recording_ids(files), csv_writer(sys.stdout)
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    failures: list[str] = []
    waiting: deque[Path] = deque()
    speakers: list[str] = []

    def fail(message: str) -> None:
        failures.append(message)
        print(f"paraling: {message}", file=sys.stderr)

    def readable() -> Iterator[Clip]:
        for file in files:
            try:
                clip = model.clip_of(file, channel=CHANNEL_NAMES.get(args.channel))
            except (UserError, OSError) as error:
                fail(explain(error) or "")
                continue
            clip.text = text_of(file)
            waiting.append(file)
            speakers.append(speaker_of(file))
            yield clip

    def answer(file: Path, prediction: Prediction, *times: float) -> None:
        probabilities = (f"{value:.6f}" for value in prediction.probabilities.values())
        write_row([ids[file], str(file), *(f"{time:.3f}" for time in times), prediction.label, *probabilities])
        sys.stdout.flush()

    for folder in (path for path, listed in found.items() if not listed):
        fail(f"{folder} has no audio files.")
    write_row(["utt", "path", *["start", "end"] * windowed, "prediction", *model.classes])
    if windowed:
        for clip in readable():
            file, windows = waiting.popleft(), []
            for window in model.predict_windows(
                clip.samples, args.window, args.window / 2 if args.hop is None else args.hop, SAMPLE_RATE
            ):
                answer(file, window, window.start, window.end)
                windows.append(window)
            _draw_windows(args, file, windows, model)
    elif args.speakers:
        predictions = model.judge_by_speaker(readable(), "cluster" if args.speakers == "cluster" else speakers)
        for prediction in predictions:
            answer(waiting.popleft(), prediction)
        share = sum(each.by_speaker for each in predictions) / max(len(predictions), 1)
        print(f"paraling: {share:.0%} of the audio was standardised by speaker.", file=sys.stderr)
    else:
        for prediction in model.judge_alone(readable()):
            answer(waiting.popleft(), prediction)
    if failures:
        sys.exit(1)
