"""A corpus given as a Kaldi data directory, or as a folder of them named train, dev and test."""

import os
import re
import shlex
from pathlib import Path

from paraling.corpus.data_dir import UNLABELLED, DataDir, Tables
from paraling.corpus.editing import combine
from paraling.corpus.entries import SPLITS, UNKNOWN_SPEAKER, one_line
from paraling.errors import UserError, some_of

ALL_OR_NONE = ("utt2spk", "utt2task", "utt2recording")


def split_dirs(folder: Path) -> dict[Path, str]:
    """The data directories in `folder`, each with its split, or "" if `folder` is one itself."""
    if (folder / "wav.scp").is_file():
        return {folder: ""}
    children = sorted(child for child in folder.iterdir() if (child / "wav.scp").is_file())
    return {child: SPLITS[child.name.casefold()] for child in children if child.name.casefold() in SPLITS}


def _absolute(location: str, roots: list[Path]) -> str:
    """Kaldi's paths start from the recipe's folder, which is usually above the data directory."""

    def find(path: str) -> str | None:
        return next((str(root / path) for root in roots if os.path.isfile(root / path)), None)

    def in_command(word: re.Match[str]) -> str:
        found = None if os.path.isabs(word[0]) else find(word[0])
        return shlex.quote(found) if found else word[0]

    if location.endswith("|"):
        return re.sub(r"""'[^']*'|"[^"]*"|[^\s|;<>'"]+""", in_command, location)
    return find(location) or str(roots[0] / location)


def _read_one(folder: Path, split: str, audio_root: str, targets: tuple[str, ...]) -> Tables:
    data = DataDir(folder)
    tables = {name: table for name, table in data.tables().items() if name not in ("utt2dur", "utt2checksum")}
    roots = [Path(audio_root).absolute()] if audio_root else [folder.absolute(), *folder.absolute().parents]
    tables["wav.scp"] = {key: _absolute(location, roots) for key, location in tables["wav.scp"].items()}
    utterances = list(data.sources())
    tables["utt2origin"] = {key: f"{folder.name}, utterance {key}" for key in utterances}
    if split:
        tables["utt2split"] = dict.fromkeys(utterances, split)
    elif "utt2split" in tables:
        tables["utt2split"] = {key: SPLITS.get(value.casefold(), value) for key, value in tables["utt2split"].items()}
    if (
        "utt2spk" in tables
        and len(set(data.column("utt2spk", utterances))) == len(utterances)
        and all(key == value for key, value in tables["utt2spk"].items())
    ):
        del tables["utt2spk"]  # Kaldi's way to say that the speakers are unknown
    for target in targets:
        if data.has(f"utt2{target}"):
            labels = data.column(f"utt2{target}", utterances)
        elif data.has(f"spk2{target}"):
            labels = data.column(f"spk2{target}", data.column("utt2spk", utterances))
        elif split == "test":
            labels = [UNLABELLED] * len(utterances)
        else:
            raise UserError(f"{folder} has no utt2{target} or spk2{target}. Name the labels' table with --targets.")
        tables[f"utt2{target}"] = dict(zip(utterances, map(one_line, labels), strict=True))
    return tables


def read_kaldi_corpus(
    folder: Path, audio_root: str, targets: tuple[str, ...], reads_text: bool = False
) -> tuple[Tables, list[str]]:
    """The tables; and those left out, as some split lacks them and the experiment does not depend on them."""
    splits = split_dirs(folder)
    parts = {str(path): _read_one(path, split, audio_root, targets) for path, split in splits.items()}
    if any("utt2spk" in tables for tables in parts.values()):
        for tables, split in zip(parts.values(), splits.values(), strict=True):
            if split == "test":
                tables.setdefault("utt2spk", dict.fromkeys(tables["utt2origin"], UNKNOWN_SPEAKER))
    combined, left_out = combine(parts)
    for name in left_out:
        if name in ALL_OR_NONE or (name == "text" and reads_text):
            lacking = some_of([part for part, tables in parts.items() if name not in tables])
            what = "utt2spk that names speakers" if name == "utt2spk" else name
            raise UserError(f"{lacking}: no {what}, which another split has. Give every split one, or none.")
    return combined, left_out
