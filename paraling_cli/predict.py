"""`paraling predict`."""

import argparse
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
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
from paraling.model.store import MANIFEST, read_manifest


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
    if args.by_person and (args.window is not None or args.speakers == "cluster"):
        raise UserError("--by-person takes all files as one person's, or those of each of --speakers folder or TABLE.")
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

        curves = [list(window.probabilities.values()) or window.answer for window in windows]
        write_output(
            args.plot, partial(save_figure, windows_figure(file.name, centres, np.array(curves), model.target))
        )


class Reading:
    """The files that can be read, in turn. The others are named on standard error."""

    def __init__(self, args: argparse.Namespace, files: list[Path]) -> None:
        self.channel = CHANNEL_NAMES.get(args.channel)
        self.speaker_of = _speaker_of(args.speakers, files)
        self.text_of = _column_of(args.transcripts, "text", files) if args.transcripts else lambda _: None
        self.waiting: deque[Path] = deque()  # read, and not yet answered
        self.speakers: list[str] = []
        self.has_failed = False

    def fail(self, message: str) -> None:
        self.has_failed = True
        print(f"paraling: {message}", file=sys.stderr)

    def clips(self, model: Model, files: Iterable[Path]) -> Iterator[Clip]:
        for file in files:
            try:
                clip = model.clip_of(file, channel=self.channel)
            except (UserError, OSError) as error:
                self.fail(explain(error) or "")
                continue
            clip.text = self.text_of(file)
            self.waiting.append(file)
            self.speakers.append(self.speaker_of(file))
            yield clip


def _write_row(model: Model, start: Iterable[str], prediction: Prediction | None = None) -> None:
    """Without a prediction, the header."""
    if prediction is None:
        cells = ["prediction", *model.target.columns]
    else:
        cells = [prediction.label, *(prediction.interval or prediction.probabilities.values())]
    csv_writer(sys.stdout)([*start, *map(model.target.spell, cells)])
    sys.stdout.flush()


def _load(folder: Path, args: argparse.Namespace) -> Model:
    model = Model(folder, args.device)
    if args.prevalence is not None:
        model.positive_class(args.prevalence)
    return model


def _files_by_model(args: argparse.Namespace, files: list[Path]) -> dict[Path, list[Path]]:
    """A folder with a model for each task takes each file's from the table of speakers."""
    inner = [] if (args.model / MANIFEST).exists() else sorted(args.model.glob(f"*/{MANIFEST}"))
    if not inner or not files:
        return {args.model: files}
    if args.speakers in (None, "folder"):
        raise UserError(f"{args.model} has a model for each task. Give --speakers a table with path, speaker and task.")
    folders = {read_manifest(path.parent).task: path.parent for path in inner}
    task_of, found = _column_of(Path(args.speakers), "task", files), defaultdict(list)
    for file in files:
        task = task_of(file) if file.is_file() else min(folders)  # reading it will fail, and say so
        if task not in folders:
            raise UserError(f"{args.speakers}: there is no model for the task {task}, only for {some_of(folders)}.")
        found[folders[task]].append(file)
    return found


def _answer_people(args: argparse.Namespace, files: list[Path], reading: Reading) -> None:
    answers, models = defaultdict(list), {}
    for folder, own in _files_by_model(args, files).items():
        model = _load(folder, args)
        model.person_rule()
        for prediction in model.judge_alone(reading.clips(model, own)):
            answers[reading.speaker_of(reading.waiting.popleft()) if args.speakers else "person"].append(prediction)
        model.unload()
        models[model.manifest.task] = model
    _write_row(model, ["speaker"])
    for speaker, predictions in sorted(answers.items()):
        _write_row(model, [speaker], models[predictions[0].task].combine(predictions, args.prevalence))


def _answer_files(args: argparse.Namespace, files: list[Path], reading: Reading) -> None:
    model, ids = _load(args.model, args), recording_ids(files)
    clips = reading.clips(model, files)

    def answer(file: Path, prediction: Prediction, *times: float) -> None:
        start = [ids[file], str(file), *(f"{time:.3f}" for time in times)]
        _write_row(model, start, model.at_prevalence(prediction, args.prevalence))

    _write_row(model, ["utt", "path"] if args.window is None else ["utt", "path", "start", "end"])
    if args.window is not None:
        hop = args.window / 2 if args.hop is None else args.hop
        for clip in clips:
            file, windows = reading.waiting.popleft(), []
            for window in model.predict_windows(clip.samples, args.window, hop, SAMPLE_RATE):
                answer(file, window, window.start, window.end)
                windows.append(model.at_prevalence(window, args.prevalence))
            _draw_windows(args, file, windows, model)
    elif args.speakers:
        predictions = model.judge_by_speaker(clips, "cluster" if args.speakers == "cluster" else reading.speakers)
        for prediction in predictions:
            answer(reading.waiting.popleft(), prediction)
        share = sum(each.by_speaker for each in predictions) / max(len(predictions), 1)
        print(f"paraling: {share:.0%} of the audio was standardised by speaker.", file=sys.stderr)
    else:
        for prediction in model.judge_alone(clips):
            answer(reading.waiting.popleft(), prediction)


def predict(args: argparse.Namespace) -> None:
    listings = {path: list_folder(path) for path in args.audio if path.is_dir()}
    found = {path: listings[path].audio if path in listings else [path] for path in args.audio}
    if others := [other for listing in listings.values() for other in listing.others]:
        print(f"paraling: left out, as they are hidden or no audio: {some_of(others)}", file=sys.stderr)
    files = list(dict.fromkeys(file for listed in found.values() for file in listed))
    _check_arguments(args, files)
    reading = Reading(args, files)
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    for folder in (path for path, listed in found.items() if not listed):
        reading.fail(f"{folder} has no audio files.")
    (_answer_people if args.by_person else _answer_files)(args, files, reading)
    if reading.has_failed:
        sys.exit(1)
