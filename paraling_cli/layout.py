"""Where an experiment keeps things, and what its options call for."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from paraling.corpus.data_dir import RESERVED_NAMES, DataDir
from paraling.errors import UserError, some_of
from paraling.features.base import POSTERIORS, ByProduct, Features, FittedStream
from paraling.features.dnn_options import EnsembleOptions
from paraling.features.registry import STREAMS
from paraling.formats.tables import read_table
from paraling.speakers.options import ClusterOptions, StandardizeOptions
from paraling.types import Options
from paraling_cli.options import ExportOptions, Scope, Settings, TaskOptions
from paraling_cli.step import Step

GLOBAL = "-global"
RECOGNIZED = "-recognized"
FINAL = "final"
FUSION = "fusion"
WRITTEN_IN_DATA = r"all|(fold|final)\d+|chunks|joined|scan|log"
HALVES = ("half1", "half2")
STREAM_GROUPS: list[type[Options]] = [
    Scope,
    TaskOptions,
    EnsembleOptions,
    *(stream.options_type for stream in STREAMS.values()),
]


def check_scope(scope: Scope) -> None:
    if unknown := [name for name in scope.streams if name not in STREAMS]:
        raise UserError(f"--streams: there is no stream {some_of(unknown)}. Choose from: {' '.join(STREAMS)}.")
    for target in scope.targets:
        if target in RESERVED_NAMES or not re.fullmatch(r"\w[\w-]*", target):
            reserved = ", ".join(sorted(RESERVED_NAMES))
            raise UserError(f"--targets: {target!r} cannot name a target. Use letters and digits, but not {reserved}.")


def refuse_written_corpus(corpus: Path, data: Path, *outputs: Path) -> None:
    """The corpus may lie in `data`, as Kaldi's do, but not in a folder that a run writes."""
    for folder in *(path for path in data.glob("*") if re.fullmatch(WRITTEN_IN_DATA, path.name)), *outputs:
        if corpus.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"The run writes {folder}, and so would change the corpus. Give another --work-dir.")


def chosen_streams(settings: Settings) -> dict[str, Features]:
    """In the registry's order, so that the order in --streams does not matter."""
    check_scope(scope := settings[Scope])
    return {name: stream(settings[stream.options_type]) for name, stream in STREAMS.items() if name in scope.streams}


def uses_dnn(stream: Features) -> bool:
    return isinstance(stream, FittedStream) and stream.frames == POSTERIORS


def needs_speakers(settings: Settings) -> bool:
    return settings[StandardizeOptions].standardize != "global"


def needs_views(settings: Settings) -> bool:
    """Whether speakers or foreign conditions are found by what the training voices teach."""
    clustering = settings[ClusterOptions]
    learned = clustering.test_speakers == "cluster" and clustering.cluster_method == "learned"
    return learned or settings[StandardizeOptions].speaker_shrinkage


def needed_frames(settings: Settings) -> set[str]:
    streams = chosen_streams(settings).values()
    kinds = {stream.frames for stream in streams if isinstance(stream, FittedStream | ByProduct)}
    if needs_speakers(settings):
        clustering = settings[ClusterOptions]
        kinds |= {"mfcc"} if clustering.test_speakers == "cluster" and clustering.cluster_method == "glr" else set()
        kinds |= {"voice"} if needs_views(settings) else set()
    return {settings[EnsembleOptions].dnn_frames if kind == POSTERIORS else kind for kind in kinds}


@dataclass(frozen=True)
class Fold:
    name: str
    train: DataDir
    test: DataDir
    task: str


class Layout:
    def __init__(self, step: Step) -> None:
        self.step, self.exp = step, step.args.exp
        self.streams = chosen_streams(step.settings)
        self.targets = step.settings[Scope].targets
        self.uses_dnn = any(map(uses_dnn, self.streams.values()))

    def folds_named(self, prefix: str) -> list[Fold]:
        data = self.step.args.data
        tasks = read_table(self.step.require(data / "folds"), allow_empty=True)
        names = [name for name in tasks if name.startswith(prefix)]
        return [
            Fold(name, DataDir(data / name / "train"), DataDir(data / name / "test"), tasks[name]) for name in names
        ]

    @cached_property
    def folds(self) -> list[Fold]:
        wanted = self.step.settings[Scope].folds
        if FINAL in wanted:
            return self.folds_named(FINAL)
        folds = self.folds_named("fold")
        if unknown := [number for number in wanted if int(number) > len(folds)]:
            raise UserError(f"--folds: there is no fold {some_of(unknown)}; the corpus has folds 1 to {len(folds)}.")
        return [fold for number, fold in enumerate(folds, 1) if number in wanted or not wanted]

    def runs(self) -> list[tuple[str, Fold]]:
        return [(target, fold) for target in self.targets for fold in self.folds]

    @cached_property
    def _tasks_of_streams(self) -> dict[str, set[str]]:
        """For the streams that serve in some tasks only."""
        tasks = defaultdict(set)
        for stream, _, task in (pair.partition(":") for pair in self.step.settings[TaskOptions].fusion_tasks):
            tasks[stream].add(task)
        if unknown := set().union(*tasks.values()) - {fold.task for fold in self.folds_named("")}:
            raise UserError(f"--fusion-tasks: the corpus has no task {some_of(sorted(unknown))}.")
        return tasks

    def streams_in(self, fold: Fold) -> dict[str, Features]:
        """Those that are fused in the fold's task. No other is trained there."""
        limits = self._tasks_of_streams
        fused = {name: stream for name, stream in self.streams.items() if fold.task in limits.get(name, [fold.task])}
        return fused or self.streams

    def trains_dnn(self, fold: Fold) -> bool:
        return any(map(uses_dnn, self.streams_in(fold).values()))

    def dnn_runs(self) -> list[tuple[str, Fold]]:
        return [(target, fold) for target, fold in self.runs() if self.trains_dnn(fold)]

    def features(self, name: str, output: str = "feats") -> Path:
        """The scp of features that need no fitting."""
        return self.step.args.feats / name / f"{output}.scp"

    def speakers(self, fold: Fold) -> DataDir:
        return DataDir(self.exp / "speakers" / fold.name)

    def dnn(self, target: str, fold: Fold) -> Path:
        return self.exp / target / fold.name / "dnn"

    def systems(self, target: str, fold: Fold) -> Path:
        return self.exp / target / fold.name / "systems"

    def parts(self, stream: Features) -> tuple[str, ...]:
        """Sub-folders that each get an SVM of their own. The test posteriors are their mean."""
        halves = uses_dnn(stream) and self.step.settings[EnsembleOptions].dnn_protocol == "halves"
        return HALVES if halves else ("",)

    def is_transcribed(self, stream: Features, fold: Fold) -> bool:
        """Whether the stream can read transcripts that the corpus supplies."""
        return stream.reads_text and fold.train.has("text")

    def recognizes(self, stream: Features, fold: Fold) -> bool:
        """New audio comes without transcripts, so the model to export learns from those that it will make itself."""
        wanted = self.step.settings[ExportOptions].export_transcripts == "recognized"
        return wanted and fold.name.startswith(FINAL) and self.is_transcribed(stream, fold)

    def vectors(self, name: str, target: str, fold: Fold, part: str) -> dict[int, Path]:
        """The scp of a stream's utterance vectors at each of its sizes."""
        stream = self.streams[name]
        if not isinstance(stream, FittedStream):
            return {0: self.features(name + RECOGNIZED if self.recognizes(stream, fold) else name)}
        folder = self.exp / (target if uses_dnn(stream) else "shared") / fold.name / name / part
        return {size: folder / str(size) / "feats.scp" for size in sorted(stream.sizes())} or {0: folder / "feats.scp"}
