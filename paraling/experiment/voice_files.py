"""Stage 4's files: each test utterance's speaker and, in utt2conditions, its conditions and how foreign they are."""

from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import DataDir, number_by_appearance, write_spk2utt
from paraling.errors import UserError
from paraling.formats.tables import write_table
from paraling.speakers.conditions import Conditions
from paraling.speakers.voices import Voices
from paraling.types import Ints

CONDITIONS = "utt2conditions"


def speaker_table(utterances: list[str], speakers: Ints) -> dict[str, str]:
    return {key: f"speaker{number + 1}" for key, number in zip(utterances, number_by_appearance(speakers), strict=True)}


def write_voices(folder: Path, utterances: list[str], voices: Voices) -> None:
    write_table(folder / "utt2spk", table := speaker_table(utterances, voices.speakers))
    write_spk2utt(folder, table)
    if voices.conditions:
        rows = zip(utterances, voices.conditions.groups, voices.conditions.foreign, strict=True)
        write_table(folder / CONDITIONS, {key: f"conditions{group} {foreign:.6f}" for key, group, foreign in rows})


def voice_files(found: DataDir) -> list[Path]:
    return [found.path / "utt2spk", *([found.path / CONDITIONS] if found.has(CONDITIONS) else [])]


def read_voices(found: DataDir, utterances: list[str]) -> Voices:
    speakers = number_by_appearance(found.column("utt2spk", utterances))
    if not found.has(CONDITIONS):
        return Voices(speakers)
    rows = [line.rpartition(" ") for line in found.column(CONDITIONS, utterances)]
    try:
        foreign = np.array([float(row[2]) for row in rows]).clip(0, 1)
    except ValueError as error:
        raise UserError(f"{found.path / CONDITIONS}: each line ends in a number from 0 to 1 ({error}).") from error
    return Voices(speakers, Conditions(number_by_appearance(row[0] for row in rows), foreign))
