"""Whole experiments against their peers, on all cores and from nothing."""

import csv
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Row, agree, call, fresh, timed
from paraling.corpus.data_dir import DataDir
from paraling.formats.tables import write_csv

PAPER_DNNS = 40
NKULULEKO = """
[EXP]
root = .
name = out
[DATA]
databases = ['train', 'test']
train = train.csv
train.type = csv
train.absolute_path = True
train.split_strategy = train
test = test.csv
test.type = csv
test.absolute_path = True
test.split_strategy = test
target = emotion
[FEATS]
type = ['os']
set = ComParE_2016
scale = standard
[MODEL]
type = svm
kernel = linear
C_val = 0.001
class_weight = True
n_jobs = {jobs}
"""


def _uar(folder: Path, system: str) -> float:
    with (folder / "exp/results.csv").open() as file:
        return next(float(row["uar"]) for row in csv.DictReader(file) if row["system"] == system)


def compare_experiment(bench: Bench) -> Iterator[Row]:
    """The peers get C for free, where we choose it by cross-validation."""
    python = bench.work / "peers/bin/python"
    if not python.with_name("installed").exists():
        call(sys.executable, "-m", "venv", python.parents[1])
        call(python, "-m", "pip", "install", "torch==2.13.0", "nkululeko")
        python.with_name("installed").touch()
    own, peer = fresh(bench.work / "experiment"), fresh(bench.work / "peer-experiment")
    arguments = "--streams", "compare", "--standardize", "global", "--frames", "", "--stop-stage", 9
    ours, _ = timed(lambda: bench.recipe(own, *arguments))
    for side in "train", "test":
        data = DataDir(own / "data/fold1" / side)
        columns = (data.column(name, data.utterances) for name in ("wav.scp", "utt2spk", "utt2label"))
        write_csv(peer / f"{side}.csv", [["file", "speaker", "emotion"], *zip(*columns, strict=True)])
    (peer / "exp.ini").write_text(NKULULEKO.format(jobs=os.cpu_count()))
    commands: dict[str, list[object]] = {
        "a plain script": [Path(__file__).with_name("plain_script.py")],
        "Nkululeko": ["-m", "nkululeko.nkululeko", "--config", "exp.ini"],
    }
    for name, command in commands.items():
        theirs, output = timed(lambda: call(python, *command, cwd=peer))
        scores = _uar(own, "compare-global"), 100 * float(re.findall(r"UAR\D{0,12}?(0?\.\d+)", output)[-1])
        agreement = agree(abs(scores[0] - scores[1]) < 8, f"UAR {scores[0]:.1f} and {scores[1]:.1f}")
        yield Row("audio to a scored ComParE experiment, fold 1", name, ours, theirs, agreement)


def posterior_thresholding(bench: Bench) -> Iterator[Row]:
    """Stages 5 to 8 of `pt`. The published protocol takes hours, so a part of its ensemble gives a lower bound."""
    seconds, scores = [], []
    for arguments in (), ("--config", "conf/paper.conf", "--dnn-count", PAPER_DNNS):
        folder, common = fresh(bench.work / "pt"), (*arguments, "--streams", "pt", "--standardize", "global")
        bench.recipe(folder, *common, "--stop-stage", 4)
        seconds.append(timed(lambda: bench.recipe(folder, *common, "--stage", 5, "--stop-stage", 8))[0])
        bench.recipe(folder, *common, "--stage", 9, "--stop-stage", 9)
        scores.append(_uar(folder, "pt-global"))
    agreement = agree(scores[0] > scores[1] - 1, f"UAR {scores[0]:.1f} and {scores[1]:.1f}")
    yield Row("pt, fold 1", f"conf/paper.conf with {PAPER_DNNS} of its 250 DNNs", seconds[0], seconds[1], agreement)
