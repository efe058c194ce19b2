"""Tables as people save them: CSV with any usual separator, TSV and spreadsheets. Every cell is text."""

import csv
import datetime
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from paraling.errors import UserError, some_of
from paraling.formats.tables import read_text
from paraling.types import Floats

MOST_ROWS = 200_000
LINES_ABOVE_HEADER = 30
SEPARATORS = "\t;,|"
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
Row = tuple[int, list[str]]  # its number, as an editor or a spreadsheet shows it, and its cells


def column_key(name: str) -> str:
    """Names that differ only in letter case, spacing or punctuation have one key."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def _clean(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    elif isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    return str(cell).replace("\u200b", "").replace("\ufeff", "").strip()


def _text_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    spaces_after_quote = rf'(?m)" +(?={re.escape(separator)}|$)'
    lines = io.StringIO(re.sub(spaces_after_quote, '"', text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [_clean(cell) for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {number}: a quotation mark is unpaired, or a cell is too long ({error})."
        ) from error


def _cells_of(sheet: Any) -> list[list[object]]:
    """A cell that is merged down several rows, as a speaker's often is, holds for each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _readings(path: Path) -> list[Iterator[Row]]:
    """The ways to read a file: with each separator, or each of its sheets."""
    if path.suffix.lower() not in SPREADSHEETS:
        text = read_text(path)
        return [_text_rows(path, text, separator) for separator in SEPARATORS]
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        merged = path.suffix.lower() != ".ods"  # the library cannot list them there
        sheets = [_cells_of(book.get_sheet_by_name(name, load_merged_cells=merged)) for name in book.sheet_names]
    except (CalamineError, OSError) as error:
        raise UserError(f"{path}: not a spreadsheet that can be read ({error}).") from error
    return [((number, list(map(_clean, cells))) for number, cells in enumerate(sheet, 1)) for sheet in sheets]


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[Row]  # none is empty, or shorter than the header


def read_sheet(path: Path, header_score: Callable[[list[str]], float], expected: str) -> Sheet:
    """The header is the line near the top that scores highest, and above 0. Whatever is above it is a title."""
    candidates, failures = [], []
    for rows in _readings(path):
        top: list[Row] = []
        try:
            top.extend(islice(rows, LINES_ABOVE_HEADER))
            failure = None
        except UserError as error:
            failures.append(failure := error)
        candidates += [
            (header_score(cells), cells, top[index + 1 :], rows, failure) for index, (_, cells) in enumerate(top)
        ]
    score, header, first_rows, rest, failure = max(
        candidates, key=lambda each: each[0], default=(0, [], [], iter([]), None)
    )
    if score <= 0:
        raise (
            failures[0]
            if len(failures) == len(SEPARATORS)
            else UserError(f"{path}: no header near the top {expected}.")
        )
    if failure:
        raise failure
    if path.suffix.lower() in SPREADSHEETS and any(each[0] == score and each[3] is not rest for each in candidates):
        raise UserError(f"{path}: several of its sheets have such a table. Save the one that you mean on its own.")
    body = [
        (number, cells + [""] * (len(header) - len(cells)))
        for number, cells in [*first_rows, *islice(rest, 10 * MOST_ROWS)]
        if any(cells) and cells != header
    ]
    if len(body) > MOST_ROWS or next(rest, None):
        raise UserError(f"{path} has more than {MOST_ROWS:,} rows, which is the limit.")
    width = max(index for index, name in enumerate(header) if name) + 1
    if path.suffix.lower() not in SPREADSHEETS and (long := [number for number, cells in body if any(cells[width:])]):
        raise UserError(
            f"{path}, line {some_of(long)}: more cells than the header has. Quote a cell that holds the separator."
        )
    if not body:
        raise UserError(f"{path} has a header but no rows.")
    return Sheet(header, body)


def read_columns(path: Path, names: Iterable[str]) -> list[Row]:
    """Each row's cells in the columns `names`, all of which the table must have."""
    keys = list(map(column_key, names))
    sheet = read_sheet(
        path, lambda cells: set(keys) <= set(map(column_key, cells)), f"has the columns {', '.join(keys)}"
    )
    indices = [list(map(column_key, sheet.header)).index(key) for key in keys]
    return [(number, [cells[index] for index in indices]) for number, cells in sheet.rows]


def parse_number(cell: str) -> float:
    """With a decimal point or a decimal comma. Anything else raises ValueError."""
    cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", cell):
        raise ValueError(f"{cell!r} is not a number")
    return float(cell.replace(",", "."))


def read_vectors(path: Path) -> tuple[dict[str, Floats], list[str]]:
    """A table with a column `utt`, whose other columns are all features; and their names."""
    sheet = read_sheet(path, lambda cells: len(cells) > 1 and "utt" in map(column_key, cells), "has a column `utt`")
    keys = list(map(column_key, sheet.header))
    if given_away := {"label", "class", "target", "speaker", "split"}.intersection(keys):
        raise UserError(f"{path}: its column {some_of(sorted(given_away))} would become a feature. Remove it.")
    vectors = {}
    for number, cells in sheet.rows:
        if (utterance := cells[keys.index("utt")]) in vectors:
            raise UserError(f"{path}, line {number}: {utterance} is listed twice.")
        values = []
        for name, key, cell in zip(sheet.header, keys, cells, strict=False):
            try:
                values += [parse_number(cell)] if name and key != "utt" else []
            except ValueError as error:
                raise UserError(f"{path}, line {number}, column {name}: {error}.") from error
        vectors[utterance] = np.array(values)
    return vectors, [name for name, key in zip(sheet.header, keys, strict=True) if name and key != "utt"]
