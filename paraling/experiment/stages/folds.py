"""Stage 1's second half: the audit of data/all, and the folds."""

import math
import re
from functools import partial
from itertools import product
from pathlib import Path

from paraling.corpus.audit import AuditOptions
from paraling.corpus.data_dir import DataDir, Tables, number_by_appearance, subset_tables, write_data_dir, write_spk2utt
from paraling.corpus.folds import FoldOptions, Partition, final_folds, scored_split
from paraling.engine.digests import digest_of
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task, discard_folder
from paraling.errors import UserError, some_of
from paraling.experiment.estimate import minutes_to_run
from paraling.experiment.extraction import check_supplied_features
from paraling.experiment.groups import STREAM_GROUPS
from paraling.experiment.importing.auditing import examine, measure_audio, stop_for
from paraling.experiment.layout import FOLD_NAME, Experiment
from paraling.experiment.options import Scope
from paraling.experiment.step import Step
from paraling.formats.tables import read_lines, write_lines, write_table
from paraling.speakers.options import StandardizeOptions
from paraling.speakers.standardize import refuse_ruinous_standardisation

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


def refuse_standardising_labels_away(experiment: Experiment, tables: Tables, folds: list[Partition]) -> None:
    """Stage 7 would, but only after the DNNs."""
    for target, fold in product(experiment.targets, folds):
        speakers, labels = (
            number_by_appearance(map(tables[name].get, fold.train)) for name in ("utt2spk", f"utt2{target}")
        )
        refuse_ruinous_standardisation(
            speakers, labels, experiment.settings[StandardizeOptions], f"The target {target}"
        )


def write_side(tables: Tables, utterances: list[str], out: Path) -> None:
    write_data_dir(out, subset_tables(tables, utterances))


def _write_measured(measured: Tables, utt2spk: dict[str, str], out: Path) -> None:
    for name, table in measured.items():
        write_table(out / name, table)
    write_spk2utt(out, utt2spk)


def _write_lists(lists: dict[str, list[str]], out: Path) -> None:
    for name, lines in lists.items():
        write_lines(out / name, lines)


def _write_folds(
    experiment: Experiment, runner: Runner, tables: Tables, folds: list[Partition], lists: dict[str, list[str]]
) -> int:
    """Returns how many final folds there are."""
    options, data = experiment.settings[FoldOptions], experiment.data
    named = {f"fold{number}": fold for number, fold in enumerate(folds, 1)}
    named |= {f"final{number}": fold for number, fold in enumerate(final_folds(tables, experiment.targets), 1)}
    with_dev = options.use_dev and scored_split(tables) == "test"
    kept = {name: table for name, table in tables.items() if with_dev or name != "utt2split"}
    inputs = [data / "all" / name for name in DataDir(data / "all").table_names()]
    tasks = [
        Task(data / name / side, "split", partial(write_side, kept, keys), inputs, [options], digest_of(keys))
        for name, fold in named.items()
        for side, keys in (("train", fold.train), ("test", fold.test))
    ]
    lists = lists | {"folds": [f"{name} {fold.task}".strip() for name, fold in named.items()]}
    tasks.append(Task(data, "folds", partial(_write_lists, lists), inputs, [options], digest_of(lists)))
    for folder in data.iterdir():
        if re.fullmatch(FOLD_NAME, folder.name) and folder.name not in named:
            discard_folder(folder)
    runner.run("folds", tasks, here=True)
    return len(named) - len(folds)


def audit_and_fold(experiment: Experiment, runner: Runner) -> None:
    corpus = DataDir(experiment.data / "all")
    runner.require(corpus.path / "wav.scp")
    tables = read_corpus(corpus, experiment.targets)
    audio, unreadable, scans = measure_audio(experiment, runner, tables)
    if not audio:
        stop_for(runner, unreadable)
    audit, folds, problems = examine(experiment, subset_tables(tables, sorted(audio)), audio)
    if unreadable or problems:
        stop_for(runner, unreadable + problems)
    refuse_standardising_labels_away(experiment, tables, folds)

    measured = {
        name: {key: str(getattr(each, field)) for key, each in audio.items()} for name, field in MEASURED.items()
    }
    inputs = [*scans, *corpus.audio_files(), corpus.path / "utt2spk"]
    task = Task(corpus.path, "measure", partial(_write_measured, measured, tables["utt2spk"]), inputs)
    runner.run("durations", [task], here=True, quiet=True)

    caveats = read_lines(corpus.path / "caveats") if corpus.has("caveats") else []
    findings = [*audit.overview(), *(f"Note: {line}" for line in (*caveats, *audit.remarks()))]
    finals = _write_folds(experiment, runner, tables | measured, folds, {"audit.txt": findings, "caveats.txt": caveats})
    check_supplied_features(experiment, runner)
    hours = sum(each.seconds for each in audio.values()) / 3600
    minutes = minutes_to_run(experiment, hours, len(audio), len(experiment.settings[Scope].folds or folds) + finals)
    forecast = f"{len(folds)} fold(s). From nothing, the run takes roughly {math.ceil(minutes)} minute(s)."
    runner.say("\n".join(f"  {line}" for line in (*findings, forecast)))


MAKE_FOLDS = Step("make_folds", audit_and_fold, "data", [*STREAM_GROUPS, FoldOptions, AuditOptions, StandardizeOptions])
