#!/usr/bin/env python3
"""Check the audio of <data>/all, add utt2dur and utt2checksum, and write <data>/fold<N>/{train,test}.

The folds follow utt2split (train, dev or test) if there is one, or else spk2fold, or else --test-folds.
"""

from functools import partial
from pathlib import Path

from paraling.corpus.data_dir import DataDir, subset_tables, write_data_dir, write_spk2utt
from paraling.corpus.folds import FoldOptions, fold_problems, make_folds
from paraling.errors import UserError, some_of
from paraling.features.base import Clip
from paraling.formats.audio import SAMPLE_RATE, checksum
from paraling.formats.tables import read_table, write_lines, write_table
from paraling_cli.layout import check_scope
from paraling_cli.options import Scope
from paraling_cli.shards import Shards
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task


def measure(clip: Clip) -> str:
    return f"{len(clip.samples) / SAMPLE_RATE} {checksum(clip.samples)}"


def scan_audio(step: Step, corpus: DataDir) -> None:
    shards, folder = Shards(corpus), step.args.data / "scan"

    def scan(name: str, out: Path) -> None:
        write_table(out / name, dict(shards.each(name, partial(map, measure))))

    def join(out: Path) -> None:
        rows = {key: value.split() for name in shards.clips for key, value in read_table(folder / name).items()}
        for column, name in enumerate(["utt2dur", "utt2checksum"]):
            write_table(out / name, {key: row[column] for key, row in rows.items()})

    step.run("audio check", [shards.task(folder, name, partial(scan, name)) for name in shards.clips])
    shards.discard_others(folder)
    inputs = [*(folder / name for name in sorted(shards.clips)), *corpus.audio_files()]
    step.run("durations", [Task(corpus.path, "scan", join, inputs)], here=True, quiet=True)


def main(step: Step) -> None:
    options, scope = step.settings[FoldOptions], step.settings[Scope]
    check_scope(scope)
    corpus = DataDir(step.args.data / "all")
    step.require(corpus.path / "wav.scp")
    for name in "utt2spk", *(f"utt2{target}" for target in scope.targets):
        corpus.column(name, corpus.sources())
        if unheard := sorted(corpus.table(name).keys() - corpus.sources().keys()):
            raise UserError(f"{corpus.path / name} lists utterances that have no audio: {some_of(unheard)}.")
    scan_audio(step, corpus)

    folds = make_folds(corpus, scope.targets[0], options)
    if problems := fold_problems(corpus, folds, scope.targets):
        raise UserError("\n".join(problems))
    tables = {name: corpus.table(name) for name in corpus.table_names() if options.use_dev or name != "utt2split"}
    inputs = [corpus.path / name for name in (*corpus.table_names(), "spk2fold") if corpus.has(name)]
    names = [f"fold{number}" for number in range(1, len(folds) + 1)]

    def write_side(utterances: list[str], out: Path) -> None:
        write_data_dir(out, subset_tables(tables, utterances))

    tasks = [
        Task(
            step.args.data / name / side,
            "split",
            partial(write_side, utterances),
            inputs,
            [options],
            scope.targets[0],
        )
        for name, fold in zip(names, folds, strict=True)
        for side, utterances in (("train", fold.train), ("test", fold.test))
    ]
    tasks += [
        Task(
            corpus.path,
            "spk2utt",
            lambda out: write_spk2utt(out, tables["utt2spk"]),
            [corpus.path / "utt2spk"],
        ),
        Task(step.args.data, "folds", lambda out: write_lines(out / "folds", names), inputs, [options]),
    ]
    step.run("folds", tasks, here=True)
    minutes = sum(map(float, tables["utt2dur"].values())) / 60
    step.say(
        f"  {len(corpus.utterances)} utterances, {len(set(tables['utt2spk'].values()))} speakers, "
        f"{minutes:.0f} minutes, {len(folds)} fold{'s' * (len(folds) > 1)}"
    )


if __name__ == "__main__":
    run_step(main, __doc__, "data", [Scope, FoldOptions])
