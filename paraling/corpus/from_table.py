"""A corpus described by a table, with a row for each utterance."""

import os
import re
import unicodedata
from functools import cache
from pathlib import Path

from paraling.corpus.entries import Entry, ImportOptions
from paraling.errors import Problem, UserError, some_of
from paraling.formats.sheets import column_key, parse_number, read_sheet

# Other usual names, taken only where no column has the first. A split or a time that went unnoticed would
# give a wrong result without a word.
USUAL_NAMES = {
    "path": ("file", "filename", "file_name", "filepath", "file_path", "audio", "audio_path", "wav"),
    "speaker": ("speaker_id", "speakerid", "spk", "spk_id", "subject", "subject_id", "participant"),
    "label": ("class",),
    "split": ("partition", "set", "subset"),
    "start": ("start_time", "start_s", "begin", "onset"),
    "end": ("end_time", "end_s", "stop", "offset"),
    "text": ("transcript", "transcription"),
}


def parse_seconds(cell: str) -> float:
    """Seconds, or hours:minutes:seconds. A spreadsheet may have turned 1:30 into either, so that is refused."""
    if clock := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)", cell):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + parse_number(clock[3])
    return parse_number(re.sub(r"\s*s$", "", cell))


@cache
def _names_in(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder) if os.path.isdir(folder) else []:
        names.setdefault(unicodedata.normalize("NFC", name).casefold(), []).append(name)
    return names


def locate(cell: str, root: Path) -> Path | None:
    """The file that a cell names, as it would be found on Windows or macOS: in any letter case or Unicode form."""
    if os.path.isfile(root / cell):
        return root / cell
    path = Path()
    for part in (root / cell.replace("\\", "/")).parts:
        matches = (
            [part]
            if os.path.exists(path / part)
            else _names_in(path).get(unicodedata.normalize("NFC", part).casefold(), [])
        )
        if len(matches) != 1:
            return None
        path /= matches[0]
    return path if os.path.isfile(path) else None


def _find_columns(table: Path, header: list[str], wanted: dict[str, str], required: set[str]) -> dict[str, int]:
    keys, columns = list(map(column_key, header)), {}
    for role, name in wanted.items():
        key = column_key(name)
        found = [index for index, each in enumerate(keys) if each == key]
        found = found or [index for index, each in enumerate(keys) if each in USUAL_NAMES.get(key, ())]
        if len(found) > 1:
            raise UserError(
                f"{table}: any of the columns {some_of(header[index] for index in found)} could be `{name}`. "
                "Rename all but one."
            )
        if found:
            columns[role] = found[0]
        elif role in required:
            option = "--label-column or --targets" if role.startswith("target:") else f"--{role}-column"
            raise UserError(
                f"{table} has no column `{name}`, only {some_of(filter(None, header), 20)}. Name it with {option}."
            )
    return columns


def read_table_corpus(
    table: Path, options: ImportOptions, targets: tuple[str, ...]
) -> tuple[list[Entry], list[Problem]]:
    roles = ("path", "speaker", "split", "start", "end", "text", "recording", "task")
    wanted = {role: name for role in roles if (name := getattr(options, f"{role}_column"))}
    wanted |= {f"target:{target}": options.label_column if target == "label" else target for target in targets}
    # A column that the user has named must be there.
    required = {"path", "recording", "task", *(role for role, name in wanted.items() if name != role)}
    known = {key for name in wanted.values() for key in (column_key(name), *USUAL_NAMES.get(column_key(name), ()))}

    def score(cells: list[str]) -> int:
        return len(known.intersection(map(column_key, cells)))

    sheet = read_sheet(
        table, score, f"has the columns {options.path_column}, {options.speaker_column} and {options.label_column}"
    )
    columns = _find_columns(table, sheet.header, wanted, required)
    root = Path(options.audio_root or table.parent).absolute()
    entries, problems = [], []
    _names_in.cache_clear()
    for number, cells in sheet.rows:
        origin, row = f"{table.name}, line {number}", {role: cells[index] for role, index in columns.items()}
        cell = row.pop("path")
        if not (path := locate(cell, root)):
            advice = f"Paths are read relative to {root}; give --audio-root if they are not."
            problems.append(Problem(origin, f"no audio file at {cell!r}", advice))
            continue
        try:
            start, end = parse_seconds(row.pop("start", "") or "0"), parse_seconds(row.pop("end", "") or "-1")
        except ValueError as error:
            problems.append(Problem(origin, str(error), "A start or an end is in seconds, or hours:minutes:seconds."))
            continue
        labels = {target: row.pop(f"target:{target}") for target in targets}
        entries.append(Entry(origin, path, labels, row, start, end))
    return entries, problems
