#!/usr/bin/env python3
"""Write the DNNs' frame posteriors to <exp>/<target>/<fold>/dnn/post.scp, with their order in classes.txt.

A training utterance gets the mean of the DNNs that did not see its speaker, and a test or development
utterance that of all. nets.scp has each of those DNNs' mean over the utterance.
With --dnn-protocol halves, half1/ and half2/ also hold each DNN's own posteriors. The systems dnn-mean,
dnn-product and dnn-vote pool the posteriors without an SVM.
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.classifiers.criteria import uar
from paraling.compute import NetworkOptions
from paraling.features.dnn_options import EnsembleOptions
from paraling.features.thresholding import COMPARATORS
from paraling.formats.archive import Archive, ArchiveWriter
from paraling.formats.state import load_state
from paraling.formats.tables import read_table, write_lines, write_table
from paraling_cli.layout import FINAL, HALVES, Fold, Layout
from paraling_cli.options import Scope, TaskOptions
from paraling_cli.step import Step, run_step
from paraling_cli.systems import Summary, SystemFiles
from paraling_cli.tasks import Task

SHARDS = [f"shard{number}" for number in range(1, 5)]


def run_networks(
    scp: Path, pairs: list[Path], part: str, fold: Fold, options: NetworkOptions, shard: str, out: Path
) -> None:
    from paraling.features.dnn import Networks

    networks = Networks(map(load_state, pairs), options)
    seen_by = [read_table(pair.with_suffix(".utt2net")) for pair in pairs]
    candidates = [HALVES.index(part)] if part else range(2 * len(pairs))
    utterances = [*fold.train.utterances, *fold.test.utterances][SHARDS.index(shard) :: len(SHARDS)]
    with ArchiveWriter(out / f"{shard}.scp") as by_frame, ArchiveWriter(out / f"{shard}.nets.scp") as by_net:
        for utterance, frames in zip(utterances, Archive(scp).select(utterances), strict=True):
            if unseen := [net for net in candidates if seen_by[net // 2].get(utterance) != str(net % 2 + 1)]:
                for writer, means in zip((by_frame, by_net), networks.means(frames, unseen), strict=True):
                    writer.write(utterance, means)


def join(scps: list[Path], target: str, fold: Fold, out: Path) -> None:
    for name, suffix in ("post.scp", ".scp"), ("nets.scp", ".nets.scp"):
        write_table(
            out / name, {key: value for scp in scps for key, value in read_table(scp.with_suffix(suffix)).items()}
        )
    write_lines(out / "classes.txt", fold.train.training_set(target).classes)


def pool(scp: Path, target: str, fold: Fold, out: Path) -> None:
    train, archive = fold.train.training_set(target), Archive(scp)
    train = train.subset(train.development) if train.has_development else train
    for name, rule in COMPARATORS.items():
        test, cv = (np.stack(list(map(rule, archive.select(data.utterances)))) for data in (fold.test, train))
        SystemFiles(out, name).write(
            (fold.test.utterances, test), (train.utterances, cv), Summary(uar(train.labels, cv))
        )


def main(step: Step) -> None:
    layout = Layout(step)
    if not layout.uses_dnn:
        return
    options, ensemble = step.settings[NetworkOptions], step.settings[EnsembleOptions]
    scp = layout.features(ensemble.dnn_frames)
    frames = step.archive_files(scp)
    shards, joins, pools = [], [], []
    for target, fold in layout.dnn_runs():
        dnn, labels = layout.dnn(target, fold), fold.train.training_files(target)
        pairs = [dnn / "nets" / f"pair{pair}.npz" for pair in range(1, ensemble.pairs + 1)]
        inputs = [
            *pairs,
            *(pair.with_suffix(".utt2net") for pair in pairs),
            *fold.train.files(),
            *fold.test.files(),
            *frames,
        ]
        for part in ("", *HALVES) if ensemble.dnn_protocol == "halves" else ("",):
            make = partial(run_networks, scp, pairs, part, fold, options)
            shards += [Task(dnn / part, shard, partial(make, shard), inputs, [options, ensemble]) for shard in SHARDS]
            scps = [dnn / part / f"{shard}.scp" for shard in SHARDS]
            joins.append(
                Task(
                    dnn / part,
                    "index",
                    partial(join, scps, target, fold),
                    [*scps, *(each.with_suffix(".nets.scp") for each in scps), *labels],
                )
            )
        posteriors = [dnn / "post.scp", *(dnn / f"{shard}.ark" for shard in SHARDS)]
        make_pools = partial(pool, dnn / "post.scp", target, fold)
        pools.append(
            Task(
                layout.systems(target, fold),
                "comparators",
                make_pools,
                [*posteriors, *labels, *fold.test.files()],
            )
        )
    step.run("frame posteriors", shards)
    step.run("index", joins, here=True, quiet=True)
    step.run("comparators", [] if FINAL in step.settings[Scope].folds else pools, here=True)


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [EnsembleOptions, NetworkOptions, Scope, TaskOptions])
