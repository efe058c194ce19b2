#!/usr/bin/env python3
"""A synthetic corpus in which only the words carry the label. It needs the program espeak-ng.

Eight voices read sentences of praise and of complaint in one flat manner. No two use the same adjective, so a
classifier must go by meaning.
"""

import shutil
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

from paraling.corpus.data_dir import Tables
from paraling.corpus.published import find_audio
from paraling.errors import UserError
from paraling_cli.preparers import run_preparer

VOICES = ("m1", "f1", "m2", "f2", "m3", "f3", "m4", "f4")
FRAMES = ("The food there was {}.", "I had a really {} day.", "That was a {} film.")
ADJECTIVES = {
    "praise": "wonderful great lovely excellent fantastic pleasant delightful superb "
    "marvellous brilliant splendid perfect beautiful nice good magnificent",
    "complaint": "terrible awful dreadful horrible miserable disgusting unpleasant poor "
    "nasty disappointing bad rotten lousy ugly painful boring",
}


@cache
def sentences() -> dict[str, str]:
    return {
        f"{voice}-{label}-{adjective}-{number}": frame.format(adjective)
        for label, adjectives in ADJECTIVES.items()
        for voice, adjective in zip(2 * VOICES, adjectives.split(), strict=True)
        for number, frame in enumerate(FRAMES, 1)
    }


def synthesize(corpus: Path) -> None:
    if not shutil.which("espeak-ng"):
        raise UserError("This recipe speaks its corpus with espeak-ng. Install it, as with: apt install espeak-ng")
    (partial := corpus.with_name(corpus.name + ".partial")).mkdir(parents=True, exist_ok=True)
    for name, text in sentences().items():
        subprocess.run(["espeak-ng", "-v", f"en-us+{name[:2]}", "-w", partial / f"{name}.wav", text], check=True)
    partial.rename(corpus)


def describe(corpus: Path) -> Tables:
    tables: Tables = defaultdict(dict)
    for path, name in find_audio(corpus, r"(?P<voice>[mf]\d)-(?P<label>[a-z]+)-[a-z]+-\d").items():
        tables["wav.scp"][path.stem] = str(path)
        tables["utt2spk"][path.stem] = name["voice"]
        tables["utt2label"][path.stem] = name["label"]
        tables["text"][path.stem] = sentences()[path.stem]
    return tables


if __name__ == "__main__":
    run_preparer(__doc__, synthesize, describe)
