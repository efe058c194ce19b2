#!/usr/bin/env python3
"""The Berlin Database of Emotional Speech (Burkhardt et al., 2005; CC BY 4.0).

Where the corpus has its authors' phone labels (lablaut/), they are written to phones.ctm.
"""

import re
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path

from paraling.corpus.data_dir import Tables
from paraling.corpus.published import fetch_zip, find_audio
from paraling.formats.phones import SILENCE, Phone, ctm_lines
from paraling_cli.preparers import run_preparer

URL = "https://zenodo.org/records/7447302/files/emodb.zip"
MD5 = "9d21362dbc5676ef3ab4745d83ced0db"
NAME = r"(?P<speaker>\d\d)[ab]\d\d(?P<emotion>[WLEAFTN])[a-z]"
EMOTIONS = {
    "W": "anger",
    "L": "boredom",
    "E": "disgust",
    "A": "fear",
    "F": "happiness",
    "T": "sadness",
    "N": "neutral",
}


PART_OF_A_PHONE = re.compile(r"[+\-!].*|.+asp|\d")  # a diacritic, a burst, aspiration or a stress mark


def read_labels(path: Path) -> list[Phone]:
    """Each line after the header has a start time, a colour and marks. `.` and `(` are silence."""
    starts = []
    for line in path.read_text(encoding="latin-1").partition("\n#")[2].splitlines():
        fields = line.split()
        if len(fields) > 2 and (fields[2] in "469" or not PART_OF_A_PHONE.fullmatch(fields[2])):  # SAMPA's digits
            starts.append((float(fields[0]), SILENCE if fields[2][0] in ".(" else fields[2].lstrip("_")))
    return [Phone(start, end, label) for (start, label), (end, _) in pairwise(starts) if end > start]


def phone_labels(corpus: Path) -> dict[str, str]:
    files = sorted(corpus.rglob("*xx.lablaut"))
    lines = "".join(ctm_lines(path.stem[:-2], read_labels(path)) for path in files)
    return {"phones.ctm": lines} if lines else {}


def describe(corpus: Path) -> Tables:
    tables: Tables = defaultdict(dict)
    for path, name in find_audio(corpus, NAME).items():
        tables["wav.scp"][path.stem] = str(path)
        tables["utt2spk"][path.stem] = name["speaker"]
        tables["utt2label"][path.stem] = EMOTIONS[name["emotion"]]
    return tables


if __name__ == "__main__":
    run_preparer(__doc__, partial(fetch_zip, URL, MD5), describe, phone_labels)
