"""Stage 5's second half: frame posteriors, from the DNNs that never saw an utterance's speaker."""

from functools import cache, partial
from itertools import product
from pathlib import Path

from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.experiment.layout import Experiment, Fold
from paraling.experiment.step import archive_files
from paraling.formats.archive import Archive, ArchiveWriter
from paraling.formats.state import load_state
from paraling.formats.tables import read_table, write_lines, write_table
from paraling.networks.compute import NetworkOptions
from paraling.streams.base import Source

SHARDS = 4


def _write_shard(
    frames: Path, pairs: list[Path], panel: list[int], fold: Fold, options: NetworkOptions, shard: int, out: Path
) -> None:
    from paraling.networks.dnn import Networks, blind_to

    networks = Networks(map(load_state, pairs), options)
    seen_by = [read_table(pair.with_suffix(".utt2net")) for pair in pairs]
    utterances = [*fold.train.utterances, *fold.test.utterances][shard - 1 :: SHARDS]
    with ArchiveWriter(out / f"shard{shard}.scp") as by_frame, ArchiveWriter(out / f"shard{shard}.nets.scp") as by_net:
        for utterance, matrix in zip(utterances, Archive(frames).select(utterances), strict=True):
            if blind := blind_to(utterance, panel, seen_by):
                for writer, means in zip((by_frame, by_net), networks.means(matrix, blind), strict=True):
                    writer.write(utterance, means)


def _write_index(scps: list[Path], target: str, fold: Fold, out: Path) -> None:
    for name, suffix in ("post.scp", ".scp"), ("nets.scp", ".nets.scp"):
        tables = (read_table(scp.with_suffix(suffix)) for scp in scps)
        write_table(out / name, {key: value for table in tables for key, value in table.items()})
    write_lines(out / "classes.txt", fold.train.training_set(target).target.bands)


def write_posteriors(experiment: Experiment, runner: Runner) -> None:
    shards, indices = [], []
    files_of_frames, numbers = cache(partial(archive_files, runner)), range(1, SHARDS + 1)
    for (target, fold, ensemble), copy in product(experiment.ensemble_runs(), (0, *experiment.copies)):
        places, labels = experiment.places(target, fold), fold.train.training_files(target)
        dnn = places.of_copy(copy).dnn
        frames, settled = experiment.features(Source(ensemble.dnn_frames), copy), ensemble.settled()
        pairs = [places.dnn / "nets" / f"pair{pair}.npz" for pair in range(1, ensemble.pairs + 1)]
        inputs = [*pairs, *(pair.with_suffix(".utt2net") for pair in pairs)]
        inputs += [*fold.train.files(), *fold.test.files(), *files_of_frames(frames)]
        for name, panel in ensemble.panels().items():
            make = partial(_write_shard, frames, pairs, panel, fold, settled)
            shards += [
                Task(dnn / name, f"shard{number}", partial(make, number), inputs, [ensemble], settled.precision)
                for number in numbers
            ]
            scps = [dnn / name / f"shard{number}.scp" for number in numbers]
            parts = [*scps, *(scp.with_suffix(".nets.scp") for scp in scps), *labels]
            indices.append(Task(dnn / name, "index", partial(_write_index, scps, target, fold), parts))
    runner.run("frame posteriors", shards)
    runner.run("index", indices, here=True, quiet=True)
