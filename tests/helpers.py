"""Shared by the tests: running the executables, and reading what they write."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from paraling.corpus.data_dir import TrainingSet
from paraling.formats.tables import read_table, write_csv, write_table
from paraling_cli.conf import ROOT, Setting
from paraling_cli.options import Settings

FOLDERS = [ROOT / "steps", ROOT / "utils", ROOT / "local", Path(sys.executable).parent]
ENVIRONMENT = os.environ | {
    "PATH": os.pathsep.join([*map(str, FOLDERS), os.environ["PATH"]]),
    "PARALING_ENV": sys.prefix,
}
DEMO = ROOT / "egs/demo/run.sh"
SMALL = """
--streams=compare pt
--folds=1
--dnn-count=4
--dnn-steps=30
--dnn-units=32
--boaw-sizes=16 32
--fisher-sizes=2
--inner-folds=4
--nj=1
"""
QUICK = "--streams", "fisher", "--fisher-frames", "mfcc"  # needs neither openSMILE nor torch, which start slowly


def options(group, **values):
    """The defaults, but for `values`."""
    return Settings({name: Setting(str(value), "test") for name, value in values.items()})[group]


def run(*command, ok=True, **arguments):
    """The command's output. It must succeed or fail as `ok` says, and never with a traceback."""
    words = list(map(str, command))
    done = subprocess.run(words, env=ENVIRONMENT, capture_output=True, text=True, timeout=900, **arguments)
    output = done.stdout + done.stderr
    assert (done.returncode == 0) == ok, output
    assert "Traceback" not in output, output
    return output


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def scores(work, target="label"):
    return {system: float(row["uar"]) for system, row in results(work, target).items()}


def predictions(work, target="label"):
    """By system and audio file, so that utterance ids do not matter."""
    return {
        (file.stem, Path(row["path"]).name): list(row.values())[2:]
        for file in (work / "exp" / target / "predictions").glob("*.csv")
        for row in read_csv(file)
    }


def edit_table(path, change):
    write_table(path, change(read_table(path)))


class Experiment:
    """A work directory of the demo recipe, with small settings."""

    def __init__(self, work, *arguments):
        self.work, self.arguments = work, arguments

    def command(self, *arguments):
        self.work.mkdir(exist_ok=True)
        (self.work / "small.conf").write_text(SMALL)
        return [
            DEMO,
            "--work-dir",
            self.work,
            "--config",
            self.work / "small.conf",
            *self.arguments,
            *arguments,
        ]

    def run(self, *arguments, ok=True):
        return run(*self.command(*arguments), ok=ok)

    def copy(self, work):
        shutil.copytree(self.work, work)
        return Experiment(work, *self.arguments)

    def made_at(self):
        """When each task last ran: its record is written only then, or when the folder moves."""
        return {str(path.relative_to(self.work)): path.stat().st_mtime_ns for path in self.work.rglob(".made/*.json")}


def template(work, corpus, *arguments, ok=True):
    """The template recipe, with small settings."""
    work.mkdir(exist_ok=True)
    (work / "small.conf").write_text(SMALL)
    settings = "--corpus", corpus, "--work-dir", work, "--config", work / "small.conf"
    return run(ROOT / "egs/TEMPLATE/run.sh", *settings, *arguments, ok=ok)


def table(folder, rows, header=("path", "speaker", "label", "split")):
    write_csv(folder / "labels.csv", [header, *rows])
    return folder / "labels.csv"


def results(work, target="label"):
    return {row["system"]: row for row in read_csv(work / "exp/results.csv") if row["target"] == target}


def corpus(name):
    folder = Path(os.environ.get("PARALING_CORPORA", "/nonexistent"), name)
    if not folder.is_dir():
        pytest.skip(f"PARALING_CORPORA has no {name}")
    return folder


def training_set(speakers, labels, development=None):
    development = np.zeros(len(labels), dtype=bool) if development is None else development
    classes = [f"c{label}" for label in range(max(labels) + 1)]
    return TrainingSet(
        [f"u{index}" for index in range(len(labels))],
        np.array(speakers),
        np.array(labels),
        development,
        classes,
    )
