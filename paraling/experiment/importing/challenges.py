"""What the preparers of corpora with a label file and a folder of audio share."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from paraling.corpus.entries import Description, Entry
from paraling.engine.runner import Runner
from paraling.errors import Problem, UserError
from paraling.experiment.importing.corpus import IMPORT_CORPUS, check_corpus, import_description
from paraling.experiment.layout import Experiment
from paraling.experiment.step import Step
from paraling.formats.audio_files import list_folder
from paraling.formats.sheets import read_columns

Describe = Callable[..., tuple[dict[str, str], dict[str, str]] | None]


def _import(
    label_file: str, columns: Iterable[str], describe: Describe, experiment: Experiment, runner: Runner, corpus: Path
) -> None:
    check_corpus(experiment, corpus)
    table = corpus / label_file
    if not table.is_file():
        raise UserError(f"There is no {table}. Give --corpus the folder that holds {label_file}.")
    rows = read_columns(table, columns)
    files: dict[str, list[Path]] = {}
    for file in list_folder(corpus.absolute()).audio:
        files.setdefault(file.stem, []).append(file)
    entries, problems, left_out = [], [], 0
    for number, row in rows:
        origin = f"{table.name}, line {number}"
        try:
            if (described := describe(*row)) is None:
                left_out += 1
            elif len(found := files.get(Path(row[0]).stem, [])) == 1:
                entries.append(Entry(origin, found[0], *described))
            else:
                raise ValueError(f"the corpus has {len(found)} audio files named {row[0]}")
        except ValueError as error:
            problems.append(Problem(origin, str(error)))
    caveats = [f"{left_out} row(s) of {table.name} are outside the protocol, and were left out."] * bool(left_out)
    import_description(experiment, runner, corpus, Description(entries, problems, sources=[table]), caveats)


def labelled_files_step(name: str, label_file: str, columns: Iterable[str], describe: Describe) -> Step:
    """The first of `columns` names the audio, which may lie anywhere in the corpus.

    `describe` gets a row's cells in those columns. It returns the labels and the other fields of an Entry, or None
    for a row that the protocol leaves out, or raises ValueError.
    """
    return replace(IMPORT_CORPUS, name=name, function=partial(_import, label_file, columns, describe))
