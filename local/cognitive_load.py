#!/usr/bin/env python3
"""The Cognitive Load corpus (CLSE) of ComParE 2014: labels.txt, and files named <split>_subj<n>_<task><n>.wav."""

import re

from paraling.experiment.importing.challenges import labelled_files_step
from paraling_cli.step import run_step

NAME = re.compile(r"(?P<split>[a-z]+)_(?P<speaker>subj\d+)_(?P<task>[A-Za-z]+)")
TASKS = ("readingspanSentence", "stroopdualtask", "strooptimepressure")


def describe(file_name: str, level: str) -> tuple[dict[str, str], dict[str, str]] | None:
    if not (name := NAME.match(file_name)):
        raise ValueError(f"{file_name} is not named <split>_subj<n>_<task><n>")
    return ({"label": f"L{level}" if level.isdecimal() else level}, name.groupdict()) if name["task"] in TASKS else None


if __name__ == "__main__":
    run_step(
        labelled_files_step("cognitive_load", "labels.txt", ["Filename", "objective_label(1-3)"], describe), __doc__
    )
