"""The input that all cases share, and how they are timed."""

import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from paraling.conf import ROOT
from paraling.corpus.data_dir import DataDir, TrainingSet
from paraling.formats.archive import Archive
from paraling.types import Floats

Result = TypeVar("Result")


class Row(NamedTuple):
    work: str
    peer: str
    ours: float  # seconds
    theirs: float
    agreement: str


def timed(function: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The median time, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - started)
    return sorted(seconds)[repeats // 2], result


def call(*command: object, **arguments: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **arguments)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout + done.stderr


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def agree(holds: object, how: str) -> str:
    if not holds:
        raise RuntimeError(f"The answers differ: {how}")
    return how


@dataclass
class Bench:
    corpus: Path
    work: Path

    def recipe(self, folder: Path, *arguments: object) -> None:
        call(ROOT / "egs/ravdess/run.sh", "--corpus", self.corpus, "--work-dir", folder, "--folds", 1, *arguments)

    @cached_property
    def prepared(self) -> Path:
        self.recipe(self.work / "input", "--streams", "compare", "--stop-stage", 3)
        return self.work / "input"

    @cached_property
    def train(self) -> TrainingSet:
        return DataDir(self.prepared / "data/fold1/train").training_set("label")

    def audio(self, count: int) -> list[Floats]:
        sources = DataDir(self.prepared / "data/all").sources()
        return [sources[key].read() for key in self.train.utterances[:count]]

    def features(self, name: str, count: int) -> list[Floats]:
        return list(Archive(self.prepared / "feats" / name / "feats.scp").select(self.train.utterances[:count]))
