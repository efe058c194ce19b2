#!/usr/bin/env python3
"""Audit <data>/all, add utt2dur and utt2checksum, and write <data>/fold<N>/{train,test}.

The folds follow utt2split (train, dev or test) if there is one, or else spk2fold or utt2fold, or else
--test-folds. With utt2task, each task gets folds of its own. <data>/final<N> trains on all labelled data,
for the exported model.
"""

import math
from functools import partial
from itertools import product
from pathlib import Path

from paraling.corpus.audit import AuditOptions
from paraling.corpus.data_dir import DataDir, Tables, number_by_appearance, subset_tables, write_data_dir, write_spk2utt
from paraling.corpus.folds import Fold, FoldOptions, final_folds, scored_split
from paraling.errors import UserError, some_of
from paraling.formats.tables import read_lines, write_lines, write_table
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.standardize import refuse_ruinous_standardisation
from paraling_cli.auditing import examine, measure_audio, stop_for
from paraling_cli.digests import digest_of
from paraling_cli.estimate import minutes_to_run
from paraling_cli.extraction import check_supplied_features
from paraling_cli.layout import STREAM_GROUPS, check_scope
from paraling_cli.options import Scope
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task

MEASURED = {"utt2dur": "seconds", "utt2checksum": "checksum"}


def read_corpus(corpus: DataDir, targets: tuple[str, ...]) -> Tables:
    tables = {name: table for name, table in corpus.tables().items() if name not in MEASURED}
    utterances = corpus.sources()
    if not utterances:
        raise UserError(f"{corpus.path} lists no utterances.")
    for name in (
        "utt2spk",
        *(f"utt2{target}" for target in targets),
        *{"utt2split", "utt2fold", "utt2task"} & tables.keys(),
    ):
        corpus.column(name, utterances)
        if unheard := sorted(tables[name].keys() - utterances.keys()):
            raise UserError(f"{corpus.path / name} lists utterances that have no audio: {some_of(unheard)}.")
    return tables


def refuse_standardising_labels_away(step: Step, tables: Tables, folds: list[Fold]) -> None:
    """Stage 7 would, but only after the DNNs."""
    for target, fold in product(step.settings[Scope].targets, folds):
        speakers, labels = (
            number_by_appearance(map(tables[name].get, fold.train)) for name in ("utt2spk", f"utt2{target}")
        )
        refuse_ruinous_standardisation(speakers, labels, step.settings[StandardizeOptions], f"The target {target}")


def write_side(tables: Tables, utterances: list[str], out: Path) -> None:
    write_data_dir(out, subset_tables(tables, utterances))


def main(step: Step) -> None:
    options, scope, data = step.settings[FoldOptions], step.settings[Scope], step.args.data
    check_scope(scope)
    corpus = DataDir(data / "all")
    step.require(corpus.path / "wav.scp")
    tables = read_corpus(corpus, scope.targets)
    audio, unreadable, scans = measure_audio(step, tables)
    audit, folds, problems = examine(step, subset_tables(tables, sorted(audio)), audio) if audio else (None, [], [])
    if unreadable or problems or not audit:
        stop_for(step, unreadable + problems)
    refuse_standardising_labels_away(step, tables, folds)
    measured = {
        name: {key: str(getattr(each, field)) for key, each in audio.items()} for name, field in MEASURED.items()
    }

    def write_measured(out: Path) -> None:
        for name, table in measured.items():
            write_table(out / name, table)
        write_spk2utt(out, tables["utt2spk"])

    sources = [*scans, *corpus.audio_files(), corpus.path / "utt2spk"]
    step.run("durations", [Task(corpus.path, "measure", write_measured, sources)], here=True, quiet=True)

    named = {f"fold{number}": fold for number, fold in enumerate(folds, 1)}
    named |= {f"final{number}": fold for number, fold in enumerate(final_folds(tables, scope.targets), 1)}
    with_dev = options.use_dev and scored_split(tables) == "test"
    kept = {name: table for name, table in (tables | measured).items() if with_dev or name != "utt2split"}
    inputs = [corpus.path / name for name in corpus.table_names()]
    tasks = [
        Task(data / name / side, "split", partial(write_side, kept, keys), inputs, [options], digest_of(keys))
        for name, fold in named.items()
        for side, keys in (("train", fold.train), ("test", fold.test))
    ]
    caveats = read_lines(corpus.path / "caveats") if corpus.has("caveats") else []
    findings = [*audit.overview(), *(f"Note: {line}" for line in (*caveats, *audit.remarks()))]
    listing = [f"{name} {fold.task}".strip() for name, fold in named.items()]

    def write_lists(out: Path) -> None:
        for name, lines in ("folds", listing), ("audit.txt", findings), ("caveats.txt", caveats):
            write_lines(out / name, lines)

    tasks.append(Task(data, "folds", write_lists, inputs, [options], digest_of([listing, findings])))
    step.run("folds", tasks, here=True)
    check_supplied_features(step)
    hours = sum(each.seconds for each in audio.values()) / 3600
    minutes = minutes_to_run(step.settings, hours, len(audio), len(scope.folds or folds) + len(named) - len(folds))
    forecast = f"{len(folds)} fold(s). From nothing, the run takes roughly {math.ceil(minutes)} minute(s)."
    step.say("\n".join(f"  {line}" for line in (*findings, forecast)))


if __name__ == "__main__":
    run_step(main, __doc__, "data", [*STREAM_GROUPS, FoldOptions, AuditOptions, StandardizeOptions])
