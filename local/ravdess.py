#!/usr/bin/env python3
"""The speech part of RAVDESS (Livingstone and Russo, 2018; CC BY-NC-SA 4.0), with EmoBox's six folds.

Its targets are `label` (the emotion) and `sex`.
"""

from collections import defaultdict
from functools import partial
from pathlib import Path

from paraling.corpus.data_dir import Tables
from paraling.corpus.published import fetch_zip, find_audio
from paraling_cli.preparers import run_preparer

URL = "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip"
MD5 = "bc696df654c87fed845eb13823edef8a"
NAME = r"03-01-0(?P<emotion>[1-8])-\d\d-\d\d-\d\d-(?P<actor>0[1-9]|1\d|2[0-4])"
EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
TEST_ACTORS = (
    (1, 11, 20, 21),
    (4, 10, 12, 14),
    (8, 9, 19, 23),
    (3, 5, 7, 24),
    (2, 15, 16, 18),
    (6, 13, 17, 22),
)
FOLD_OF = {actor: fold for fold, actors in enumerate(TEST_ACTORS, 1) for actor in actors}


def describe(corpus: Path) -> Tables:
    tables: Tables = defaultdict(dict)
    for path, name in find_audio(corpus, NAME).items():
        speaker = f"actor{name['actor']}"
        utterance = f"{speaker}-{path.stem}"
        tables["wav.scp"][utterance] = str(path)
        tables["utt2spk"][utterance] = speaker
        tables["utt2label"][utterance] = EMOTIONS[int(name["emotion"]) - 1]
        tables["utt2sex"][utterance] = "male" if int(name["actor"]) % 2 else "female"
        tables["spk2fold"][speaker] = str(FOLD_OF[int(name["actor"])])
    return tables


if __name__ == "__main__":
    run_preparer(__doc__, partial(fetch_zip, URL, MD5), describe)
