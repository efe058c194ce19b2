"""Text tables: Kaldi's `key value` files, and CSV for spreadsheets."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from paraling.errors import UserError

FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+$)")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from error


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line := line.strip():
            yield number, line


def read_table(path: Path, allow_empty: bool = False) -> dict[str, str]:
    """A Kaldi table: the key is a line's first word and the value is the rest."""
    table: dict[str, str] = {}
    for number, line in numbered_lines(path):
        key, *value = line.split(maxsplit=1)
        if key in table:
            raise UserError(f"{path}, line {number}: {key} is listed twice. Keep one of its lines.")
        if not value and not allow_empty:
            raise UserError(f"{path}, line {number}: expected an id, a space and a value, but found {key!r}.")
        table[key] = "".join(value)
    return table


def write_table(path: Path, table: Mapping[str, object]) -> None:
    """Sorted by code point, which is the byte order of UTF-8 that Kaldi expects."""
    write_lines(path, (f"{key} {table[key]}" for key in sorted(table)))


def read_lines(path: Path) -> list[str]:
    return [line for _, line in numbered_lines(path)]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def csv_writer(file: TextIO) -> Callable[[Iterable[object]], None]:
    """Writes a row. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(file, lineterminator="\n")
    return lambda row: writer.writerow(
        f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row
    )


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        write_row = csv_writer(file)
        for row in rows:
            write_row(row)


def aligned(rows: Sequence[Sequence[object]], left: int) -> list[str]:
    """Lines for a terminal. The first `left` columns are set flush left."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return [
        "  ".join(f"{cell!s:{'<' if index < left else '>'}{widths[index]}}" for index, cell in enumerate(row))
        for row in rows
    ]
