"""A corpus described by a table with a row for each utterance, or by such a table for each split."""

from itertools import zip_longest
from pathlib import Path

from paraling.corpus.columns import USUAL_NAMES, Column, Columns, header_score
from paraling.corpus.entries import Description, ImportOptions
from paraling.corpus.from_columns import describe
from paraling.corpus.split_names import look_like_splits, split_of
from paraling.errors import UserError, some_of
from paraling.formats.audio_files import names_audio
from paraling.formats.cells import column_key
from paraling.formats.sheets import LINES_ABOVE_HEADER, TABLE_SUFFIXES, Sheet, read_sheet

ROLES = ("path", "speaker", "split", "start", "end", "text", "recording", "task")
ROLES_OF_A_HEADER = (*ROLES, "label")


def _tables_in(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.glob("[!.]*")) if file.suffix.lower() in TABLE_SUFFIXES]


def split_tables(folder: Path) -> list[Path]:
    """Tables such as train.csv and test.csv, if the folder has those of two splits."""
    named = [table for table in _tables_in(folder) if split_of(table.stem)]
    return named if len({split_of(table.stem) for table in named}) > 1 else []


def _lists_audio(rows: list[list[str]], path_names: set[str]) -> bool:
    """By a header like ours, or by its cells. A sheet of notes may quote one file, or a column's name in each row."""
    for cells in rows[: min(LINES_ABOVE_HEADER, len(rows) - 1)]:
        if path_names.intersection(map(column_key, cells)) and header_score(ROLES_OF_A_HEADER)(cells) > 1:
            return True
    return sum(any(map(names_audio, cells)) for cells in rows) > max(1, len(rows) / 3)


def _left_out(table: Path, sheet: Sheet, path_names: set[str]) -> list[str]:
    """What the file has beside the table. It stops if that is more of the corpus."""
    for number, cells in sheet.title:
        if sum(map(bool, cells)) > 1 and any(map(names_audio, cells)):
            raise UserError(f"{table}, line {number}: a row of the corpus seems to be above the header. Move it below.")
    for name, rows in sheet.other_sheets.items():
        if _lists_audio(rows, path_names):
            raise UserError(f"{table}: its sheet {name!r} lists audio too. Join the sheets, or hide that one.")
        if len(rows) > 4 and any(map(look_like_splits, zip_longest(*rows, fillvalue=""))):
            raise UserError(
                f"{table}: its sheet {name!r} seems to hold a split. Make that a column, or hide the sheet."
            )
    kinds = {
        "lines above the header": [str(number) for number, _ in sheet.title],
        "other sheets": list(sheet.other_sheets),
        "hidden sheets": sheet.hidden_sheets,
    }
    return [f"Left out, {kind} of {table.name}: {some_of(names)}" for kind, names in kinds.items() if names]


def _columns_of(sheet: Sheet) -> list[Column]:
    columns = [
        Column(name if column_key(name) else f"column {index + 1}", [cells[index] for _, cells in sheet.rows])
        for index, name in enumerate(sheet.header)
    ]
    return [column for column, name in zip(columns, sheet.header, strict=True) if name or column.values]


def _stacked(parts: dict[Path, list[Column]]) -> list[Column]:
    """The tables of the splits as one. Their names give the split, unless a column does."""
    keyed = {table: {column.key: column for column in columns} for table, columns in parts.items()}
    for table, columns in parts.items():
        if len(keyed[table]) < len(columns):
            raise UserError(f"{table} has two columns of one name. Rename one.")
        keyed[table].setdefault("split", Column("split", [table.stem] * len(columns[0].cells)))
    stacked = {key: Column(column.name, []) for columns in keyed.values() for key, column in columns.items()}
    for columns_by_key in keyed.values():
        for key, column in stacked.items():
            column.cells += (
                columns_by_key[key].cells if key in columns_by_key else [""] * len(columns_by_key["split"].cells)
            )
    return list(stacked.values())


def read_table_corpus(corpus: Path, options: ImportOptions, targets: tuple[str, ...]) -> Description:
    """`corpus` is a table, or a folder of `split_tables`."""
    tables, folder = (split_tables(corpus), corpus) if corpus.is_dir() else ([corpus], corpus.parent)
    names = [getattr(options, f"{role}_column") for role in ROLES]
    names += [options.label_column if target == "label" else target for target in targets]
    expected = f"has the columns {options.path_column}, {options.speaker_column} and {options.label_column}"
    sheets = {table: read_sheet(table, header_score(names), expected) for table in tables}
    parts = {table: _columns_of(sheet) for table, sheet in sheets.items()}
    columns = Columns(str(corpus), _stacked(parts) if corpus.is_dir() else parts[corpus], options)
    origins = [f"{table.name}, line {number}" for table, sheet in sheets.items() for number, _ in sheet.rows]
    description = describe(columns, origins, Path(options.audio_root or folder).absolute(), targets, listed=True)
    description.sources = tables
    path_names = {"path", columns.taken["path"].key, *USUAL_NAMES["path"]}
    description.account += [line for table, sheet in sheets.items() for line in _left_out(table, sheet, path_names)]
    if corpus.is_dir():
        description.account.insert(0, f"A table for each split: {some_of((table.name for table in tables), 20)}")
        if others := [file.name for file in _tables_in(corpus) if file not in tables]:
            description.account.append(f"Left out, other tables: {some_of(others)}")
    elif split_of(corpus.stem) and corpus in (siblings := split_tables(folder)):
        others = [table.name for table in siblings if table != corpus]
        description.account.append(f"Left out: {some_of(others)}. Give their folder as --corpus to use that split.")
    return description
