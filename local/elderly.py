#!/usr/bin/env python3
"""The Elderly Emotion corpus of ComParE 2020: lab/labels.csv lists chunks, which are joined into stories."""

import re

from paraling.experiment.importing.challenges import labelled_files_step
from paraling_cli.step import run_step

COLUMNS = ["filename_audio", "filename_text", "partition", "A_cat", "V_cat"]
STORY = re.compile(r"([A-Za-z]{4}\d{4})_st\d+")


def describe(
    audio: str, text: str, partition: str, arousal: str, valence: str
) -> tuple[dict[str, str], dict[str, str]]:
    if not (story := STORY.search(text) or STORY.search(audio)):
        raise ValueError(f"neither {audio} nor {text} holds a story's id, such as ABCD1234_st1")
    return {"arousal": arousal, "valence": valence}, {"speaker": story[1], "recording": story[0], "split": partition}


if __name__ == "__main__":
    run_step(labelled_files_step("elderly", "lab/labels.csv", COLUMNS, describe), __doc__)
