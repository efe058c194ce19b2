#!/usr/bin/env python3
"""The Cognitive Load corpus (CLSE) of ComParE 2014: labels.txt, and files named <split>_subj<n>_<task><n>.wav."""

import re

from paraling_cli.challenges import import_labelled_files
from paraling_cli.importing import run_importer
from paraling_cli.step import Step

NAME = re.compile(r"(?P<split>[a-z]+)_(?P<speaker>subj\d+)_(?P<task>[A-Za-z]+)")
TASKS = ("readingspanSentence", "stroopdualtask", "strooptimepressure")


def describe(file_name: str, level: str) -> tuple[dict[str, str], dict[str, str]] | None:
    if not (name := NAME.match(file_name)):
        raise ValueError(f"{file_name} is not named <split>_subj<n>_<task><n>")
    return ({"label": f"L{level}" if level.isdecimal() else level}, name.groupdict()) if name["task"] in TASKS else None


def main(step: Step) -> None:
    import_labelled_files(step, "labels.txt", ["Filename", "objective_label(1-3)"], describe)


if __name__ == "__main__":
    run_importer(main, __doc__)
