"""A corpus as a list of utterances, however it was described, and the data directory that follows from it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from paraling.corpus.data_dir import UNLABELLED, Tables
from paraling.errors import Problem
from paraling.formats.sheets import column_key
from paraling.types import Options, PathText

SPLIT_SPELLINGS = {
    "train": ("train", "training", "trn", "tr"),
    "dev": ("dev", "devel", "development", "val", "valid", "validation"),
    "test": ("test", "testing", "tst", "eval", "evaluation"),
}
SPLITS = {spelling: split for split, spellings in SPLIT_SPELLINGS.items() for spelling in spellings}
UNKNOWN_SPEAKER = "unknown-test-speakers"
GROUPINGS = ("speaker", "split", "task", "recording")


class ImportOptions(Options, frozen=True):
    path_column: str
    speaker_column: str
    label_column: str
    split_column: str
    start_column: str
    end_column: str
    text_column: str
    recording_column: str
    task_column: str
    audio_root: PathText
    pattern: str


@dataclass
class Entry:
    origin: str  # where the user will find it, such as "labels.csv, line 7"
    path: Path
    labels: dict[str, str]  # by target
    fields: dict[str, str] = field(default_factory=dict)  # any of GROUPINGS, and "text"
    start: float = 0.0
    end: float = -1.0


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def as_id(text: str) -> str:
    return re.sub(r"[\s/\x00-\x1f]", "_", unicodedata.normalize("NFC", text))


# Each field's table, and the form in which the table holds it.
FIELD_TABLES: dict[str, tuple[str, Callable[[str], str]]] = {
    "speaker": ("utt2spk", as_id),
    "split": ("utt2split", lambda spelling: SPLITS[column_key(spelling)]),
    "task": ("utt2task", one_line),
    "recording": ("utt2recording", as_id),
    "text": ("text", one_line),
}


def _with_unknown_speaker(entry: Entry) -> Entry:
    """Challenges withhold the speakers of their test sets. In training, an unknown speaker is a fault."""
    if entry.fields.get("speaker") not in ("", UNLABELLED):
        return entry
    in_test = SPLITS.get(column_key(entry.fields.get("split", ""))) == "test"
    return replace(entry, fields=entry.fields | {"speaker": UNKNOWN_SPEAKER if in_test else ""})


def _fault(entry: Entry) -> str | None:
    name = str(entry.path)
    if re.search(r"[|\s]$|[\x00-\x1f\ud800-\udfff]", name):
        return f"wav.scp cannot hold the name {name!r}: it ends in | or a space, or is not plain text. Rename it"
    if empty := [name for name in GROUPINGS if entry.fields.get(name) == ""]:
        return f"its {empty[0]} is empty"
    if column_key(entry.fields.get("split", "train")) not in SPLITS:
        return f"its split is {entry.fields['split']!r}, and not train, dev or test"
    if entry.start < 0 or (entry.end != -1 and entry.end <= entry.start):
        return f"it needs a start of 0 or more and a later end, but has {entry.start:g} and {entry.end:g}"
    return None


def recording_ids(paths: list[Path]) -> dict[Path, str]:
    """Each file's name, with as many of its folders as it takes to tell it from the others."""
    ids: dict[Path, str] = {}
    waiting, depth = list(dict.fromkeys(paths)), 1
    while waiting:
        names = {path: as_id("-".join((*path.parts[:-1], path.stem)[-depth:])) for path in waiting}
        if depth > max(len(path.parts) for path in waiting):  # they differ only in their suffix or spacing
            names = {path: f"{as_id(path.name)}-{number}" for number, path in enumerate(sorted(waiting), 1)}
        uses = Counter([*names.values(), *ids.values()])
        ids |= {path: name for path, name in names.items() if uses[name] == 1}
        waiting, depth = [path for path in waiting if path not in ids], depth + 1
    return ids


def tables_of(entries: list[Entry]) -> tuple[Tables, list[Problem]]:
    """An entry with a fault is left out of the tables. There is no utt2spk if the speakers are unknown."""
    checked = [(entry, _fault(entry)) for entry in map(_with_unknown_speaker, entries)]
    problems = [Problem(entry.origin, fault) for entry, fault in checked if fault]
    entries = [entry for entry, fault in checked if not fault]
    recordings = recording_ids([entry.path for entry in entries])
    segmented = any(entry.start or entry.end != -1 for entry in entries)
    tables: Tables = defaultdict(dict, {"wav.scp": {}, "utt2origin": {}})
    spellings: dict[str, str] = {}
    for entry in entries:
        recording, speaker = recordings[entry.path], as_id(entry.fields.get("speaker", ""))
        if (spelling := spellings.setdefault(speaker, one_line(entry.fields.get("speaker", "")))) != one_line(
            entry.fields.get("speaker", "")
        ):
            problems.append(
                Problem(entry.origin, f"its speaker differs from {spelling!r} only in spacing", droppable=False)
            )
        stem = f"{speaker}-{recording}" if speaker else recording
        key = f"{stem}-{round(1000 * entry.start):08}-{round(1000 * max(entry.end, 0)):08}" if segmented else stem
        if key in tables["utt2origin"]:
            same = all(
                tables[f"utt2{target}"][key] == (one_line(label) or UNLABELLED)
                for target, label in entry.labels.items()
            )
            message = f"it repeats {tables['utt2origin'][key]}" + ("" if same else " with another label")
            problems.append(Problem(entry.origin, message, droppable=same))
            continue
        tables["utt2origin"][key] = one_line(entry.origin)
        tables["wav.scp"][recording if segmented else key] = str(entry.path)
        if segmented:
            tables["segments"][key] = f"{recording} {entry.start} {entry.end}"
        for target, label in entry.labels.items():
            tables[f"utt2{target}"][key] = one_line(label) or UNLABELLED
        for name, value in entry.fields.items():
            table, stored = FIELD_TABLES[name]
            tables[table][key] = stored(value)
    if not any(tables["text"].values()):  # an empty column is no transcript
        del tables["text"]
    return dict(tables), problems
