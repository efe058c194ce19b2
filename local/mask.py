#!/usr/bin/env python3
"""The Mask corpus of ComParE 2020: wav/{train,devel,test}_00001.wav and lab/labels.csv."""

from paraling.experiment.importing.challenges import labelled_files_step
from paraling_cli.step import run_step


def describe(file_name: str, label: str) -> tuple[dict[str, str], dict[str, str]]:
    return {"label": label}, {"split": file_name.partition("_")[0]}


if __name__ == "__main__":
    run_step(labelled_files_step("mask", "lab/labels.csv", ["file_name", "label"], describe), __doc__)
