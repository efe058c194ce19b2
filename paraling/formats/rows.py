"""The rows of delimited text and of JSON, with every cell as text."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paraling.errors import UserError
from paraling.formats.audio_files import names_audio

Row = tuple[int, list[str]]  # its number, as an editor or a spreadsheet shows it, and its cells


def _quoted_record(lines: list[str], first: int, separator: str) -> list[str] | None:
    """The record that starts at a line, if its quotation marks pair up as CSV's do."""
    spaces_after_quote = re.compile(rf'" +(?={re.escape(separator)}|$)')
    rest = (spaces_after_quote.sub('"', lines[index]) + "\n" for index in range(first, len(lines)))
    try:
        return next(csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _swallows_rows(cells: list[str], lines: list[str], separator: str, width: int) -> bool:
    """Whether a record of several lines is really rows that lie between two stray quotation marks."""
    inside = "\n".join(cell for cell in cells if "\n" in cell)
    if inside.count(separator) < max(width - 1, 1):
        return False
    all_as_wide = all(line.count(separator) == width - 1 for line in lines if line)
    return separator in "\t|" or all_as_wide or any(names_audio(part) for part in re.split(f"[{separator}\n]", inside))


def _unquoted(cell: str) -> str:
    return match[1].replace('""', '"') if (match := re.fullmatch(r'"((?:[^"]|"")*)"', cell.strip())) else cell


def delimited_rows(path: Path, lines: list[str], separator: str) -> Iterator[Row]:
    """CSV quotes its cells. Other separators are written both with and without quoting, so there a quotation mark is
    plain text wherever that gives the line as many cells as the rows above it."""
    index, width = 0, 1
    while index < len(lines):
        cells, length = lines[index].split(separator), 1
        if '"' in lines[index]:
            quoted = _quoted_record(lines, index, separator) or []
            length += sum(cell.count("\n") for cell in quoted)
            if length > 1 and _swallows_rows(quoted, lines[index : index + length], separator, width):
                quoted, length = [], 1
            as_text = separator != "," and length == 1 and len(cells) <= width and len(quoted) < len(cells)
            if not quoted and not as_text:
                raise UserError(
                    f"{path}, line {index + 1}: a quotation mark is unpaired, or a cell is too long. "
                    'Quote the whole cell, and double ("") each mark inside it.'
                )
            cells = list(map(_unquoted, cells)) if as_text and (len(cells) == width or not quoted) else quoted
        yield index + 1, cells
        index, width = index + length, max(width, len(cells))


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}_")
        else:
            text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
            yield prefix + name, text.encode(errors="replace").decode()  # JSON can spell half a character


def _json_records(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
    gap, at, line = re.compile(r"[\s,\[\]]*"), 0, 1  # so that one list of objects reads as lines of them do
    while (start := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", at, start)
        try:
            record, at = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise UserError(f"{path}, line {error.lineno}: not JSON ({error.msg}).") from error
        if not isinstance(record, dict):
            raise UserError(f"{path}, line {line}: expected an object, with a key for each column.")
        yield line, record
        line += text.count("\n", start, at)


def json_rows(path: Path, text: str, most_rows: int, most_columns: int = 10_000) -> Iterator[Row]:
    """JSON Lines, a list of objects, or an object of objects by id. The first row is all their keys."""
    try:
        records = [record for record, _ in zip(_json_records(path, text), range(most_rows + 1), strict=False)]
        if len(records) == 1 and all(isinstance(value, dict) for value in records[0][1].values()):
            records = [(number, {"id": key} | value) for number, (key, value) in enumerate(records[0][1].items(), 1)]
        rows = [(line, dict(_flat(record))) for line, record in records]
    except RecursionError as error:
        raise UserError(f"{path}: its JSON is nested too deeply to be a table.") from error
    if len(header := list(dict.fromkeys(name for _, row in rows for name in row))) > most_columns:
        raise UserError(f"{path}: its objects have more than {most_columns:,} different keys, which is the limit.")
    yield 0, header
    yield from ((line, [row.get(name, "") for name in header]) for line, row in rows)
