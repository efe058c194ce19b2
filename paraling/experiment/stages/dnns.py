"""Stage 5's first half: the frame DNNs. None sees a development set, on which they are judged."""

from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from paraling.corpus.data_dir import DataDir
from paraling.engine.digests import digest_of
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.options import Seed
from paraling.experiment.step import archive_files
from paraling.formats.archive import Archive
from paraling.formats.state import save_state
from paraling.formats.tables import write_table
from paraling.frames.spectral import FRAME_SECONDS
from paraling.networks.dnn_options import DnnOptions, TeamOptions
from paraling.streams.base import Source

if TYPE_CHECKING:
    from paraling.networks.dnn_training import FrameStore
    from paraling.networks.ensemble import Pair


@dataclass(frozen=True)
class Team:
    """Pairs of DNNs that train as one batched model."""

    frames: Path
    target: str
    fold: Fold
    options: DnnOptions
    seed: int
    pairs: range


@lru_cache(maxsize=1)  # a job takes several pairs of one fold in a row
def _training_frames(scp: Path, data: DataDir, utterances: tuple[str, ...], options: DnnOptions) -> "FrameStore":
    from paraling.networks.dnn_training import FrameStore, excerpts

    seconds = sum(map(float, data.column("utt2dur", utterances)))
    return FrameStore(excerpts(Archive(scp).select(utterances), seconds / FRAME_SECONDS), options)


@lru_cache(maxsize=1)  # the first task of a team trains all its pairs
def _trained(team: Team) -> dict[int, "Pair"]:
    from paraling.networks.ensemble import train_pairs

    train = team.fold.train.training_set(team.target).without_development()
    store = _training_frames(team.frames, team.fold.train, tuple(train.utterances), team.options)
    return train_pairs(store, train, team.options, team.seed, team.pairs)


def _write_pair(team: Team, number: int, out: Path) -> None:
    pair = _trained(team)[number]
    save_state(out / f"pair{number}.npz", pair.state)
    write_table(out / f"pair{number}.utt2net", pair.seen_by)


def train_dnns(experiment: Experiment, runner: Runner) -> None:
    options, seed, tasks = experiment.settings[DnnOptions], experiment.settings[Seed], []
    files_of_frames = cache(partial(archive_files, runner))
    for target, fold, ensemble in experiment.ensemble_runs():
        frames, settled = experiment.features(Source(ensemble.dnn_frames)), options.settled()
        for pairs in experiment.settings[TeamOptions].teams(ensemble):
            team = Team(frames, target, fold, settled, seed.seed, pairs)
            tasks += [
                Task(
                    experiment.places(target, fold).dnn / "nets",
                    f"pair{number}",
                    partial(_write_pair, team, number),
                    [*fold.train.training_files(target), *files_of_frames(frames)],
                    [options, seed],
                    details=f"{len(pairs)} together, in {settled.precision}",
                    team=digest_of([target, fold.name, pairs.start]),
                )
                for number in pairs
            ]
    runner.run("pairs of DNNs", tasks)
