#!/usr/bin/env python3
"""The Minsk2020 ALS database (Vashkevich and Rushkevich, 2021; GPL-3.0): /a/ and /i/ from patients and controls."""

from collections import defaultdict
from pathlib import Path

from paraling.corpus.data_dir import Tables
from paraling.corpus.published import find_audio
from paraling.errors import UserError
from paraling_cli.preparers import run_preparer

GROUPS = ("ALS", "HC")


def get(corpus: Path) -> None:
    raise UserError("Clone https://github.com/Mak-Sim/Minsk2020_ALS_database, and give its folder with --corpus.")


def describe(corpus: Path) -> Tables:
    """Some codes occur in both groups, for different people."""
    tables: Tables = defaultdict(dict)
    for group in GROUPS:
        for path, name in find_audio(corpus / group, r"(?P<code>\d+)_(?P<vowel>[ai])").items():
            key = f"{group}{name['code']}-{name['vowel']}"
            tables["wav.scp"][key] = str(path)
            tables["utt2spk"][key] = f"{group}{name['code']}"
            tables["utt2label"][key] = group
            tables["utt2task"][key] = name["vowel"]
    return tables


if __name__ == "__main__":
    run_preparer(__doc__, get, describe)
