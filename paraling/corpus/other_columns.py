"""A corpus's columns, by the names that its user knows them by."""

from paraling.corpus.data_dir import AUDIO_TABLES, Tables
from paraling.errors import UserError, some_of
from paraling.formats.cells import column_key
from paraling.targets.base import UNLABELLED

NO_COLUMNS = {*AUDIO_TABLES, "utt2origin", "utt2checksum", "utt2dur", "spk2utt"}


def _key(column: str) -> str:
    """The importer adds that ending to a name which is reserved."""
    return column_key(column).removesuffix("_column")


def table_of_column(tables: Tables, column: str, option: str) -> str:
    """The name of the table that the importer made of it. `option` is the one that names it, for a message."""
    names = {
        "speaker" if name == "utt2spk" else _key(name[4:]): name
        for name in sorted(tables, reverse=True)  # so that `utt2split` wins over a `utt2split_column` beside it
        if name.startswith(("utt2", "spk2")) and name not in NO_COLUMNS
    }
    if _key(column) not in names:
        raise UserError(
            f"{option}: the corpus has no column `{column}`, only {some_of(sorted(names), 20)}.\n"
            f"A Kaldi directory gives it as utt2{column} or spk2{column}, and a --pattern as {{{column}}}."
        )
    return names[_key(column)]


def cells_of(tables: Tables, name: str) -> dict[str, str]:
    """That table's value for each utterance; UNLABELLED where it has none."""
    is_by_speaker = name.startswith("spk2")
    return {
        key: tables[name].get(speaker if is_by_speaker else key, UNLABELLED)
        for key, speaker in tables["utt2spk"].items()
    }
