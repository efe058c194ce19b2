"""What the preparers of corpora with a label file and a folder of audio share."""

from collections.abc import Callable, Iterable
from pathlib import Path

from paraling.corpus.entries import Description, Entry
from paraling.errors import Problem, UserError
from paraling.formats.audio_files import list_folder
from paraling.formats.sheets import read_columns
from paraling_cli.importing import import_description
from paraling_cli.step import Step

Describe = Callable[..., tuple[dict[str, str], dict[str, str]] | None]


def import_labelled_files(step: Step, label_file: str, columns: Iterable[str], describe: Describe) -> None:
    """The first of `columns` names the audio, which may lie anywhere in the corpus.

    `describe` gets a row's cells in those columns. It returns the labels and the other fields of an Entry, or None
    for a row that the protocol leaves out, or raises ValueError.
    """
    table = step.args.corpus / label_file
    if not table.is_file():
        raise UserError(f"There is no {table}. Give --corpus the folder that holds {label_file}.")
    rows = read_columns(table, columns)
    files: dict[str, list[Path]] = {}
    for file in list_folder(step.args.corpus.absolute()).audio:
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
    import_description(step, Description(entries, problems), caveats)
