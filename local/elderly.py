#!/usr/bin/env python3
"""The Elderly Emotion corpus of ComParE 2020: lab/labels.csv lists chunks, which are joined into stories."""

import re

from paraling_cli.challenges import import_labelled_files
from paraling_cli.importing import run_importer
from paraling_cli.step import Step

STORY = re.compile(r"([A-Za-z]{4}\d{4})_st\d+")


def describe(
    audio: str, text: str, partition: str, arousal: str, valence: str
) -> tuple[dict[str, str], dict[str, str]]:
    if not (story := STORY.search(text) or STORY.search(audio)):
        raise ValueError(f"neither {audio} nor {text} holds a story's id, such as ABCD1234_st1")
    return {"arousal": arousal, "valence": valence}, {"speaker": story[1], "recording": story[0], "split": partition}


def main(step: Step) -> None:
    columns = ["filename_audio", "filename_text", "partition", "A_cat", "V_cat"]
    import_labelled_files(step, "lab/labels.csv", columns, describe)


if __name__ == "__main__":
    run_importer(main, __doc__)
