#!/usr/bin/env python3
"""The Mask corpus of ComParE 2020: wav/{train,devel,test}_00001.wav and lab/labels.csv."""

from paraling_cli.challenges import import_labelled_files
from paraling_cli.importing import run_importer
from paraling_cli.step import Step


def describe(file_name: str, label: str) -> tuple[dict[str, str], dict[str, str]]:
    return {"label": label}, {"split": file_name.partition("_")[0]}


def main(step: Step) -> None:
    import_labelled_files(step, "lab/labels.csv", ["file_name", "label"], describe)


if __name__ == "__main__":
    run_importer(main, __doc__)
