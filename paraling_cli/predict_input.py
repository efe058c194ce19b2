"""The files that `paraling predict` reads, with their speakers and transcripts."""

import argparse
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from paraling.corpus.entries import one_line
from paraling.errors import UserError, explain, some_of
from paraling.formats.audio import CHANNEL_NAMES
from paraling.formats.audio_files import Locator
from paraling.formats.sheets import read_columns
from paraling.frames.base import Clip
from paraling.model.predictor import Model


def say(message: str) -> None:
    print(f"paraling: {message}", file=sys.stderr)


def column_of(table: Path, column: str, files: list[Path]) -> Callable[[Path], str]:
    rows = read_columns(table, ["path", column])
    locate = Locator(table.parent.absolute())
    named = {file.resolve(): one_line(cell) for _, (path, cell) in rows if (file := locate(path))}
    if unnamed := [file for file in files if file.is_file() and not named.get(file.resolve())]:
        raise UserError(f"{table} gives no {column} for {some_of(unnamed)}.")
    return lambda file: named[file.resolve()]


def _speaker_of(how: str | None, files: list[Path]) -> Callable[[Path], str]:
    if how in (None, "cluster", "folder"):
        return lambda file: str(file.absolute().parent)
    return column_of(Path(how), "speaker", files)


class Reading:
    """The files that can be read, in turn. The others are named on standard error."""

    def __init__(self, args: argparse.Namespace, files: list[Path]) -> None:
        self.channel = CHANNEL_NAMES.get(args.channel)
        self.speaker_of = _speaker_of(args.speakers, files)
        self.text_of = column_of(args.transcripts, "text", files) if args.transcripts else lambda _: None
        self.waiting: deque[Path] = deque()  # read, and not yet answered
        self.speakers: list[str] = []
        self.has_failed = False

    def fail(self, message: str) -> None:
        self.has_failed = True
        say(message)

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            self.fail(explain(error) or "")

    def clips(self, model: Model, files: Iterable[Path]) -> Iterator[Clip]:
        for file in files:
            clip = None
            with self.naming_faults():
                clip = model.clip_of(file, channel=self.channel)
            if clip is None:
                continue
            clip.text = self.text_of(file)
            self.waiting.append(file)
            self.speakers.append(self.speaker_of(file))
            yield clip
