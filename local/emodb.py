#!/usr/bin/env python3
"""The Berlin Database of Emotional Speech (Burkhardt et al., 2005; CC BY 4.0)."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from paraling.corpus.data_dir import Tables
from paraling_cli.preparers import fetch_zip, find_audio, run_preparer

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


def describe(corpus: Path) -> Tables:
    tables: Tables = defaultdict(dict)
    for path, name in find_audio(corpus, NAME).items():
        tables["wav.scp"][path.stem] = str(path)
        tables["utt2spk"][path.stem] = name["speaker"]
        tables["utt2label"][path.stem] = EMOTIONS[name["emotion"]]
    return tables


if __name__ == "__main__":
    run_preparer(__doc__, partial(fetch_zip, URL, MD5), describe)
