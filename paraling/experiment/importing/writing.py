"""Writing the data directory of a corpus."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from paraling.corpus.data_dir import GIVEN_IDS, Tables, spk2utt
from paraling.corpus.kaldi_rules import as_kaldi_wants
from paraling.engine.digests import digest_of
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task, read_record
from paraling.experiment.layout import CORPUS_PATH
from paraling.formats.tables import write_table
from paraling.types import Options


@dataclass(frozen=True)
class Provenance:
    """What a data directory was made from, so that a later stage notices if that has changed."""

    corpus: Path
    sources: Sequence[Path] = ()  # tables, and folders whose lists of files matter
    options: Sequence[Options] = ()


def folders_above(files: Iterable[Path], corpus: Path) -> list[Path]:
    """Those that hold the files, up to the corpus's own."""
    corpus, parents = corpus.absolute(), {file.parent for file in files}
    return sorted(
        {folder for parent in parents for folder in (parent, *parent.parents) if folder.is_relative_to(corpus)}
    )


def write_corpus(runner: Runner, folder: Path, tables: Tables, texts: dict[str, str], origin: Provenance) -> None:
    """Edits to the tables stand until the corpus changes, and are then kept in a backup."""
    texts = texts | {CORPUS_PATH: os.path.abspath(origin.corpus) + "\n"}
    given, tables = tables, as_kaldi_wants(tables)
    if tables["utt2spk"].keys() != given["utt2spk"].keys():
        runner.say(f"  Ids were changed to sort by speaker, as Kaldi needs. {GIVEN_IDS} has the old ones.")
    if folder.name != "all":  # make_folds.py writes that one, after any edits
        tables["spk2utt"] = spk2utt(tables["utt2spk"])

    def make(out: Path) -> None:
        for name, table in tables.items():
            write_table(out / name, table)
        for name, text in texts.items():
            (out / name).write_text(text, encoding="utf-8")

    task = Task(
        folder, "prepare", make, options=origin.options, details=digest_of([tables, texts]), sources=origin.sources
    )
    record = read_record(task.record_path)
    ours = record.outputs if record else {}
    present = [name for name in sorted(ours) if (folder / name).exists()]
    edited = [name for name in present if runner.digests(os.path.abspath(folder / name)) != ours.get(name)]
    if edited and record and record.details == task.details and len(present) == len(ours):
        task.stand_by_edits(task.describe(runner.digests, runner.name))
        runner.say(f"  {os.path.relpath(folder, runner.caller.home)}: keeping your edits to {', '.join(edited)}")
        return
    runner.run(os.path.relpath(folder, runner.caller.home), [task], here=True)
