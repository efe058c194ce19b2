"""Tables as people save them: CSV with any usual separator, TSV, JSON Lines and spreadsheets. Every cell is text."""

import datetime
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from paraling.errors import UserError, some_of
from paraling.formats.cells import column_key
from paraling.formats.rows import Row, delimited_rows, json_rows
from paraling.formats.tables import read_text

MOST_ROWS = 200_000
LINES_ABOVE_HEADER = 30
SEPARATORS = "\t;,|"
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON, *SPREADSHEETS)


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[Row]  # none is empty, or shorter than the header
    title: list[Row] = field(default_factory=list)  # what is above the header
    other_sheets: dict[str, list[list[str]]] = field(default_factory=dict)  # by name, the rows of each that has any
    hidden_sheets: list[str] = field(default_factory=list)


def _clean(cell: object) -> str:
    if isinstance(cell, datetime.timedelta):
        return f"{cell.total_seconds()} s"
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return str(cell).replace("\u200b", "").replace("\ufeff", "").strip()


def _cleaned(rows: Iterable[tuple[int, list[Any]]]) -> Iterator[Row]:
    return ((number, list(map(_clean, cells))) for number, cells in rows)


def _cells_of(sheet: Any) -> list[list[object]]:
    """A cell that is merged down several rows, as a speaker's often is, holds for each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _workbook(path: Path) -> tuple[dict[str, list[Row]], list[str]]:
    """The rows of each visible sheet, and the names of the hidden ones."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_path(path)
        merged = path.suffix.lower() != ".ods"  # the library cannot list them there
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        visible = (
            book.get_sheet_by_name(each.name, load_merged_cells=merged) for each in sheets if each.name not in hidden
        )
        return {sheet.name: list(_cleaned(enumerate(_cells_of(sheet), 1))) for sheet in visible}, hidden
    except (CalamineError, OSError) as error:
        raise UserError(f"{path}: not a spreadsheet that can be read ({error}).") from error


def _text_readings(path: Path) -> dict[str, Iterator[Row]]:
    text = read_text(path)
    if path.suffix.lower() in JSON or text.lstrip().startswith('{"'):
        return {"": _cleaned(json_rows(path, text, MOST_ROWS))}
    lines = text.split("\n")
    return {separator: _cleaned(delimited_rows(path, lines, separator)) for separator in SEPARATORS}


@dataclass
class _Top:
    """The first rows of one way to read a file, and which of them is most like a header."""

    rows: list[Row]
    failure: UserError | None
    score: float
    header: int


def _top(rows: Iterator[Row], header_score: Callable[[list[str]], float]) -> _Top:
    first: list[Row] = []
    failure = None
    try:
        first.extend(islice(rows, LINES_ABOVE_HEADER))
    except UserError as error:
        failure = error
    scores = [header_score(cells) for _, cells in first] or [0]
    return _Top(first, failure, max(scores), scores.index(max(scores)))


def read_sheet(path: Path, header_score: Callable[[list[str]], float], expected: str) -> Sheet:
    """The header is the line near the top that scores highest, and above 0, with any separator or on any sheet."""
    is_workbook = path.suffix.lower() in SPREADSHEETS
    sheets, hidden = _workbook(path) if is_workbook else ({}, [])
    readings = {name: iter(rows) for name, rows in sheets.items()} if is_workbook else _text_readings(path)
    tops = {name: _top(rows, header_score) for name, rows in readings.items()}
    if not any(top.score > 0 for top in tops.values()):
        failures = [top.failure for top in tops.values() if top.failure]
        if failures and len(failures) == len(tops):
            raise failures[0]
        raise UserError(f"{path}: no header near the top {expected}.")
    best = max(tops, key=lambda name: tops[name].score)
    top, rest = tops[best], readings[best]
    if top.failure:
        raise top.failure
    if is_workbook and len(rivals := [name for name in tops if tops[name].score == top.score]) > 1:
        raise UserError(f"{path}: its sheets {some_of(rivals)} each have such a table. Join them, or hide all but one.")
    header = top.rows[top.header][1]
    body = [
        (number, cells + [""] * (len(header) - len(cells)))
        for number, cells in [*top.rows[top.header + 1 :], *islice(rest, 10 * MOST_ROWS)]
        if any(cells) and cells != header
    ]
    if len(body) > MOST_ROWS or next(rest, None):
        raise UserError(f"{path} has more than {MOST_ROWS:,} rows, which is the limit.")
    width = max(index for index, name in enumerate(header) if name) + 1
    if not is_workbook and (long := [number for number, cells in body if any(cells[width:])]):
        raise UserError(
            f"{path}, line {some_of(long)}: more cells than the header has. Quote a cell that holds the separator."
        )
    if not body:
        raise UserError(f"{path} has a header but no rows.")
    others = {name: [cells for _, cells in rows if any(cells)] for name, rows in sheets.items() if name != best}
    title = [row for row in top.rows[: top.header] if any(row[1])]
    return Sheet(header, body, title, {name: rows for name, rows in others.items() if rows}, hidden)


def read_columns(path: Path, names: Iterable[str]) -> list[Row]:
    """Each row's cells in the columns `names`, all of which the table must have."""
    keys = list(map(column_key, names))
    sheet = read_sheet(
        path, lambda cells: set(keys) <= set(map(column_key, cells)), f"has the columns {', '.join(keys)}"
    )
    indices = [list(map(column_key, sheet.header)).index(key) for key in keys]
    return [(number, [cells[index] for index in indices]) for number, cells in sheet.rows]
