"""A corpus given as a Kaldi data directory, or as a folder of them that are named after splits."""

import os
import re
import shlex
from pathlib import Path

from paraling.corpus.data_dir import DataDir, Tables
from paraling.corpus.editing import combine
from paraling.corpus.entries import UNKNOWN_SPEAKER, ImportOptions, one_line
from paraling.corpus.split_names import is_plain_split, look_like_splits, split_of
from paraling.errors import UserError, some_of
from paraling.formats.audio import AudioSource
from paraling.targets.base import UNLABELLED

ALL_OR_NONE = ("utt2spk", "utt2task", "utt2recording")
MEASURED = ("utt2dur", "utt2checksum")


def _data_dirs_in(folder: Path) -> list[Path]:
    return sorted(child for child in folder.iterdir() if (child / "wav.scp").is_file())


def is_kaldi_corpus(folder: Path) -> bool:
    return (folder / "wav.scp").is_file() or any(split_of(child.name) for child in _data_dirs_in(folder))


def _split_dirs(folder: Path) -> dict[Path, str]:
    """The data directories to read, each with its split, or "" if `folder` is one itself."""
    named = {child: split for child in _data_dirs_in(folder) if (split := split_of(child.name))}
    if (folder / "wav.scp").is_file():
        if named and not (folder / "utt2split").is_file():
            names = some_of(child.name for child in named)
            raise UserError(
                f"{folder} is a data directory, and also holds {names}. Move those to a folder of their own."
            )
        return {folder: ""}
    plain = {split for child, split in named.items() if is_plain_split(child.name)}
    # Beside train, a train_sp or a train_hires is no more training data, but a copy of it.
    return {child: split for child, split in named.items() if is_plain_split(child.name) or split not in plain}


def kaldi_files(folder: Path) -> list[Path]:
    return [path / name for path in _split_dirs(folder) for name in DataDir(path).table_names() if name not in MEASURED]


def _absolute(location: str, roots: list[Path]) -> str:
    """Kaldi's paths start from the recipe's folder, which is usually above the data directory."""

    def find(path: str) -> str | None:
        return next((str(root / path) for root in roots if os.path.isfile(root / path)), None)

    def in_command(word: re.Match[str]) -> str:
        found = None if os.path.isabs(word[0]) else find(word[0])
        return shlex.quote(found) if found else word[0]

    if location.endswith("|"):
        return re.sub(r"""'[^']*'|"[^"]*"|[^\s|;<>'"]+""", in_command, location)
    if not (found := find(location)) and (archive := find(file := AudioSource(location).file)):
        found = archive + location.removeprefix(file)
    return found or str(roots[0] / location)


def _read_one(folder: Path, split: str, audio_root: str, targets: tuple[str, ...]) -> Tables:
    data = DataDir(folder)
    tables = {name: table for name, table in data.tables().items() if name not in MEASURED}
    roots = [Path(audio_root).absolute()] if audio_root else [folder.absolute(), *folder.absolute().parents]
    tables["wav.scp"] = {key: _absolute(location, roots) for key, location in tables["wav.scp"].items()}
    utterances = list(data.sources())
    tables["utt2origin"] = {key: f"{folder.name}, utterance {key}" for key in utterances}
    if unheard := sorted(tables.get("utt2spk", {}).keys() - set(utterances)):
        raise UserError(f"{folder}: utt2spk lists {some_of(unheard)}, which have no audio. fix_data_dir.py drops them.")
    if split:
        tables["utt2split"] = dict.fromkeys(utterances, split)
    elif "utt2split" in tables:
        tables["utt2split"] = {key: split_of(value) or value for key, value in tables["utt2split"].items()}
    if (
        "utt2spk" in tables
        and len(set(data.column("utt2spk", utterances))) == len(utterances)
        and all(key == value for key, value in tables["utt2spk"].items())
    ):
        del tables["utt2spk"]  # Kaldi's way to say that the speakers are unknown
    for target in targets:
        if data.has(f"utt2{target}") or data.has(f"spk2{target}"):
            labels = _by_utterance(data, f"{'utt' if data.has(f'utt2{target}') else 'spk'}2{target}", utterances)
        elif split == "test":
            labels = [UNLABELLED] * len(utterances)
        else:
            raise UserError(f"{folder} has no utt2{target} or spk2{target}. Name the labels' table with --targets.")
        tables[f"utt2{target}"] = dict(zip(utterances, map(one_line, labels), strict=True))
    return tables


def _by_utterance(data: DataDir, name: str, utterances: list[str]) -> list[str]:
    return data.column(name, data.column("utt2spk", utterances) if name.startswith("spk2") else utterances)


def _adopt_split(folder: Path, tables: Tables, targets: tuple[str, ...]) -> list[str]:
    """From a table of another name, such as spk2set."""
    others = [name for name in tables if name[3:4] == "2" and name[4:] not in (*targets, "spk", "origin", "task")]
    if len(found := [name for name in others if look_like_splits(tables[name].values())]) > 1:
        raise UserError(f"{folder}: any of {some_of(found)} could be the split. Copy the right one to utt2split.")
    for name in found:
        values = _by_utterance(DataDir(folder), name, utterances := list(tables["utt2origin"]))
        tables["utt2split"] = {key: split_of(value) or value for key, value in zip(utterances, values, strict=True)}
    return [f"Used: split = {name}" for name in found]


def _set_aside(tables: Tables, options: ImportOptions) -> list[str]:
    """A split or folds that an empty option disowns are kept under another name, as a table's column would be."""
    columns = {"utt2split": options.split_column, "utt2fold": options.fold_column, "spk2fold": options.fold_column}
    unused = [name for name, column in columns.items() if name in tables and not column]
    for name in unused:
        tables[f"{name}_column"] = tables.pop(name)
    return [f"Kept with the data, and not used: {some_of(unused)}"] if unused else []


def _other_dirs(folder: Path, splits: dict[Path, str], tables: Tables) -> list[str]:
    """The data directories that add no utterance. One that would stops the run."""
    others = [child for child in _data_dirs_in(folder) if child not in splits]
    for child in others if folder not in splits else []:
        if DataDir(child).sources().keys() - tables["utt2origin"].keys():
            raise UserError(
                f"{child} has utterances that {some_of(path.name for path in splits)} lack. Combine it with one of "
                "them, or give --corpus a folder that holds, or links to, only the directories to use."
            )
    return [child.name for child in others]


def read_kaldi_corpus(
    folder: Path, options: ImportOptions, targets: tuple[str, ...], reads_text: bool = False
) -> tuple[Tables, list[str]]:
    """The tables, and an account of what was taken and left out."""
    splits = _split_dirs(folder)
    parts = {str(path): _read_one(path, split, options.audio_root, targets) for path, split in splits.items()}
    if any("utt2spk" in tables for tables in parts.values()):
        for tables, split in zip(parts.values(), splits.values(), strict=True):
            if split == "test":
                tables.setdefault("utt2spk", dict.fromkeys(tables["utt2origin"], UNKNOWN_SPEAKER))
    if len(set(splits.values())) < len(splits):  # to tell test_clean from test_other
        for tables, path in zip(parts.values(), splits, strict=True):
            tables.setdefault("utt2directory", dict.fromkeys(tables["utt2origin"], path.name))
    combined, lacked = combine(parts)
    for name in lacked:
        if name in ALL_OR_NONE or (name == "text" and reads_text):
            lacking = some_of([part for part, tables in parts.items() if name not in tables])
            what = "utt2spk that names speakers" if name == "utt2spk" else name
            raise UserError(f"{lacking}: no {what}, which another split has. Give every split one, or none.")
    roles = [f"{split} = {path.name}" for path, split in splits.items() if split]
    account = [f"Used: {', '.join(roles)}"] if roles else []
    account += _set_aside(combined, options)
    if not {"utt2split", "spk2fold", "utt2fold"} & combined.keys() and options.split_column:
        account += _adopt_split(folder, combined, targets)
    account.append(f"Tables: {', '.join(name for name in combined if name != 'utt2origin')}")
    read = {*(name.removesuffix("_column") for name in combined), *combined, *lacked, *MEASURED, "spk2utt"}
    in_segments = {value.split()[0] for value in combined.get("segments", {}).values()} or combined["wav.scp"].keys()
    left_out = {
        "as some split lacks them and this run does not use them": lacked,
        "other files": sorted({file.name for path in splits for file in path.iterdir() if file.is_file()} - read),
        "other data directories": _other_dirs(folder, splits, combined),
        "recordings that have no segment": sorted(combined["wav.scp"].keys() - in_segments),
    }
    return combined, account + [f"Left out, {why}: {some_of(names, 10)}" for why, names in left_out.items() if names]
