"""Checking, repairing, combining and splitting the tables of data directories."""

import os
from collections import Counter
from itertools import pairwise

from paraling.corpus.data_dir import (
    ALL_CHANNELS,
    CHANNELS,
    DataDir,
    Tables,
    audio_sources,
    spk2utt,
    subset_tables,
    utterance_tables,
)
from paraling.corpus.kaldi_rules import sorts_by_speaker
from paraling.errors import UserError, some_of
from paraling.formats.tables import numbered_lines


def faults(data: DataDir) -> list[str]:
    """Everything by which a data directory breaks Kaldi's rules, or names a file that is not there."""
    found = [f"{data.path} has no {name}." for name in ("wav.scp", "utt2spk", "spk2utt") if not data.has(name)]
    tables: Tables = {}
    for name in [*data.table_names(), *["spk2utt"] * data.has("spk2utt")]:
        try:
            tables[name] = data.table(name)
            if unsorted := [after for before, after in pairwise(tables[name]) if after < before]:
                found.append(f"{data.path / name} is not sorted as bytes, first at {unsorted[0]}.")
        except UserError as error:
            found.append(str(error))
    try:
        sources = data.sources() if "wav.scp" in tables else {}
    except UserError as error:
        return list(dict.fromkeys([*found, str(error)]))
    for name in utterance_tables(tables) if "wav.scp" in tables else []:
        if lacking := sources.keys() - tables[name].keys():
            found.append(f"{data.path / name} has no line for {some_of(sorted(lacking))}.")
        if extra := tables[name].keys() - sources.keys():
            found.append(f"{data.path / name} lists utterances that have no audio: {some_of(sorted(extra))}.")
    if {"utt2spk", "spk2utt"} <= tables.keys() and spk2utt(tables["utt2spk"]) != tables["spk2utt"]:
        found.append(f"{data.path / 'spk2utt'} does not agree with utt2spk.")
    if not sorts_by_speaker(tables.get("utt2spk", {})):
        found.append(
            f"{data.path / 'utt2spk'} is in another order when sorted by speaker. Start each id with its speaker."
        )
    files = dict.fromkeys(source.file for source in sources.values() if not source.is_command)
    if missing := [file for file in files if not os.path.isfile(file)]:
        found.append(f"{data.path / 'wav.scp'}: no audio file at {some_of(missing)}.")
    return found


def repaired(data: DataDir) -> tuple[Tables, list[str]]:
    """The tables without repeated lines, cut to the utterances that all of them have; and those dropped."""
    tables: Tables = {}
    for name in data.table_names():
        table = tables[name] = {}
        for number, line in numbered_lines(data.path / name):
            key, *rest = line.split(maxsplit=1)
            if (rest or name == "text") and table.setdefault(key, "".join(rest)) != "".join(rest):
                raise UserError(f"{data.path / name}, line {number}: {key} has two different values. Keep one.")
    if lacking := {"wav.scp", "utt2spk"} - tables.keys():
        raise UserError(f"{data.path} has no {some_of(sorted(lacking))}.")
    listed = [set(tables[name]) for name in utterance_tables(tables)]
    kept = set.intersection(*listed)
    if "segments" in tables:
        kept = {key for key in kept if tables["segments"][key].split()[0] in tables["wav.scp"]}
    if not kept:
        raise UserError(f"No utterance is in all the tables of {data.path}, so nothing was changed.")
    return subset_tables(tables, sorted(kept)), sorted(set.union(*listed) - kept)


def combine(parts: dict[str, Tables]) -> tuple[Tables, list[str]]:
    """The union of data directories, by name; and the tables left out because some of them lack one."""
    if any("segments" in tables for tables in parts.values()):
        parts = {
            name: {"segments": {key: f"{key} 0 -1" for key in tables["wav.scp"]}} | tables
            for name, tables in parts.items()
        }
    if any(CHANNELS in tables for tables in parts.values()):
        parts = {
            name: {CHANNELS: dict.fromkeys(audio_sources(each), ALL_CHANNELS)} | each for name, each in parts.items()
        }
    uses = Counter(name for tables in parts.values() for name in tables)
    combined: Tables = {name: {} for name, count in uses.items() if count == len(parts)}
    for part, tables in parts.items():
        for name, table in combined.items():
            shared = table.keys() & tables[name].keys()
            if clashes := [
                key for key in sorted(shared) if name in utterance_tables(combined) or table[key] != tables[name][key]
            ]:
                raise UserError(f"{part}: its {name} repeats ids of another directory: {some_of(clashes)}.")
            table.update(tables[name])
    return combined, sorted(uses.keys() - combined.keys())


def split_by_speaker(tables: Tables, count: int) -> list[Tables]:
    """`count` parts of about the same size, with no speaker in two."""
    groups = sorted((utterances.split() for utterances in spk2utt(tables["utt2spk"]).values()), key=len, reverse=True)
    if not 1 <= count <= len(groups):
        raise UserError(f"Cannot split {len(groups)} speakers into {count} parts.")
    parts: list[list[str]] = [[] for _ in range(count)]
    for utterances in groups:
        min(parts, key=len).extend(utterances)
    return [subset_tables(tables, part) for part in parts]
