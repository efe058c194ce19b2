"""A corpus as a list of utterances, however it was described, and the data directory that follows from it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Literal

from paraling.corpus.data_dir import ALL_CHANNELS, CHANNELS, LATEST, RESERVED_NAMES, Tables
from paraling.corpus.spellings import mended
from paraling.corpus.split_names import split_of
from paraling.errors import Problem, some_of
from paraling.targets.base import UNLABELLED
from paraling.types import Options, PathText

UNKNOWN_SPEAKER = "unknown-test-speakers"
GROUPINGS = ("speaker", "split", "fold", "task", "recording")
LONGEST_TABLE_NAME = 50


class ImportOptions(Options, frozen=True):
    path_column: str
    speaker_column: str
    label_column: str
    split_column: str
    fold_column: str
    start_column: str
    end_column: str
    duration_column: str
    channel_column: str
    first_channel: Literal["auto", 0, 1]
    text_column: str
    recording_column: str
    task_column: str
    other_columns: tuple[str, ...]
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
    channel: int | None = None
    others: list[tuple[str, str]] = field(default_factory=list)  # the key and the cell of each other column


@dataclass
class Description:
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    account: list[str] = field(default_factory=list)  # what was taken for what, and what was left out
    sources: list[Path] = field(default_factory=list)  # the tables that were read, or folders that were listed

    def mend_spellings(self) -> None:
        """Gives one spelling to names that are surely one. The audit stops for those that only may be."""
        rows = {
            target: [entry.labels for entry in self.entries] for entry in self.entries[:1] for target in entry.labels
        }
        fields = [entry.fields for entry in self.entries]
        for name, tables in *rows.items(), *((name, fields) for name in ("speaker", "task", "fold", "recording")):
            cells = [one_line(table.get(name, "")) for table in tables]
            if kept := mended(cells, are_words=tables is not fields or name in ("task", "fold")):
                for table, cell in zip(tables, cells, strict=True):
                    table[name] = kept.get(cell, cell)
                self.account.append(f"One {name}: {some_of(f'{old!r} is {new!r}' for old, new in kept.items())}")


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def as_id(text: str) -> str:
    return re.sub(r"[\s/\x00-\x1f]", "_", unicodedata.normalize("NFC", text))


# Each field's table, and the form in which the table holds it.
FIELD_TABLES: dict[str, tuple[str, Callable[[str], str]]] = {
    "speaker": ("utt2spk", as_id),
    "split": ("utt2split", lambda spelling: split_of(spelling) or ""),
    "fold": ("utt2fold", as_id),
    "task": ("utt2task", one_line),
    "recording": ("utt2recording", as_id),
    "text": ("text", one_line),
}


def _with_unknown_speaker(entry: Entry) -> Entry:
    """Challenges withhold the speakers of their test sets. In training, an unknown speaker is a fault."""
    if entry.fields.get("speaker") not in ("", UNLABELLED):
        return entry
    in_test = split_of(entry.fields.get("split", "")) == "test"
    return replace(entry, fields=entry.fields | {"speaker": UNKNOWN_SPEAKER if in_test else ""})


def fault_of(entry: Entry) -> str | None:
    name = str(entry.path)
    if re.search(r"[|\s]$|[\x00-\x1f\ud800-\udfff]", name):
        return f"wav.scp cannot hold the name {name!r}: it ends in | or a space, or is not plain text. Rename it"
    if empty := [name for name in GROUPINGS if entry.fields.get(name) == ""]:
        return f"its {empty[0]} is empty"
    if not split_of(entry.fields.get("split", "train")):
        return f"its split is {entry.fields['split']!r}, and not train, dev or test"
    if not 0 <= entry.start <= LATEST or entry.end > LATEST or (entry.end != -1 and entry.end <= entry.start):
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


def _other_tables(keys: list[str], targets: Iterable[str]) -> list[str]:
    """A table's name for each other column, unlike any that means something to us or to Kaldi."""
    taken, names = {*RESERVED_NAMES, *map(str.casefold, targets), "num_frames", "warp"}, []
    for key in keys:
        name = stem = key[:LONGEST_TABLE_NAME]
        for number in count(1):
            if name not in taken:
                break
            name = f"{stem}_column{number if number > 1 else ''}"
        taken.add(name)
        names.append(f"utt2{name}")
    return names


def _utterance_id(entry: Entry, recording: str, segmented: bool) -> str:
    parts = [as_id(entry.fields["speaker"]), recording] if "speaker" in entry.fields else [recording]
    if entry.channel is not None:
        parts.append(f"ch{entry.channel}")
    if segmented:
        parts += [f"{round(1000 * max(time, 0)):08}" for time in (entry.start, entry.end)]
    return "-".join(parts)


def _own_tables(entry: Entry) -> dict[str, str]:
    """Its line in the table of each target and field."""
    labels = {f"utt2{target}": one_line(label) or UNLABELLED for target, label in entry.labels.items()}
    return labels | {FIELD_TABLES[name][0]: FIELD_TABLES[name][1](value) for name, value in entry.fields.items()}


def tables_of(entries: list[Entry]) -> tuple[Tables, list[Problem]]:
    """An entry with a fault is left out of the tables. There is no utt2spk if the speakers are unknown."""
    checked = [(entry, fault_of(entry)) for entry in map(_with_unknown_speaker, entries)]
    problems = [Problem(entry.origin, fault) for entry, fault in checked if fault]
    entries = [entry for entry, fault in checked if not fault]
    recordings = recording_ids([entry.path for entry in entries])
    segmented = any(entry.start or entry.end != -1 for entry in entries)
    by_channel = any(entry.channel is not None for entry in entries)
    others = _other_tables([key for key, _ in entries[0].others], entries[0].labels) if entries else []
    tables: Tables = defaultdict(dict, {"wav.scp": {}, "utt2origin": {}})
    spellings: dict[str, str] = {}
    for entry in entries:
        speaker = one_line(entry.fields.get("speaker", ""))
        if (spelling := spellings.setdefault(as_id(speaker), speaker)) != speaker:
            fault = f"its speaker differs from {spelling!r} only in spacing"
            problems.append(Problem(entry.origin, fault, droppable=False))
        recording, lines = recordings[entry.path], _own_tables(entry)
        if (key := _utterance_id(entry, recording, segmented)) in tables["utt2origin"]:
            differing = [name.removeprefix("utt2") for name, value in lines.items() if tables[name][key] != value]
            message = f"it repeats {tables['utt2origin'][key]}" + (f" with another {differing[0]}" if differing else "")
            advice = (
                "If such rows are parts of one file, name their --start-column and --end-column, or --channel-column."
            )
            problems.append(Problem(entry.origin, message, advice, droppable=set(differing) <= {"text"}))
            continue
        lines["utt2origin"] = one_line(entry.origin)
        lines |= {name: one_line(cell) or UNLABELLED for name, (_, cell) in zip(others, entry.others, strict=True)}
        if segmented:
            lines["segments"] = f"{recording} {entry.start} {entry.end}"
        if by_channel:
            lines[CHANNELS] = ALL_CHANNELS if entry.channel is None else str(entry.channel)
        tables["wav.scp"][recording if segmented else key] = str(entry.path)
        for name, value in lines.items():
            tables[name][key] = value
    if not any(tables["text"].values()):  # an empty column is no transcript
        del tables["text"]
    return dict(tables), problems
