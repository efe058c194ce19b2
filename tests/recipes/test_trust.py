"""Runs resume, repeat exactly, and redo just what a change outdates."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import kaldi_native_io as kaldi
import numpy as np
import pytest
import soundfile

from helpers import ENVIRONMENT, Experiment, edit_table, predictions, read_csv, run
from paraling.formats.state import load_state
from paraling.formats.tables import read_table


@pytest.fixture
def copy(finished, tmp_path):
    experiment = finished.copy(tmp_path / "moved (it's $here)")
    assert " made " not in experiment.run()
    return experiment


def rerun(experiment, *arguments):
    """The tasks that a run redoes, as folder/name."""
    before = experiment.made_at()
    experiment.run("--stop-stage", 9, *arguments)
    changed = (name for name, stamp in experiment.made_at().items() if stamp != before.get(name))
    return {name.replace("/.made", "").removesuffix(".json").removeprefix("exp/label/fold1/") for name in changed}


def test_kaldi_reads_every_archive_after_a_move(copy):
    scps = [scp for scp in copy.work.rglob("*.scp") if scp.name != "wav.scp" and "shard" not in scp.name]
    assert len(scps) > 20
    for scp in scps:
        frames = scp.name in ("post.scp", "nets.scp") or (
            scp.name == "feats.scp" and scp.parent.name in ("mfcc", "lld")
        )
        reader = kaldi.SequentialFloatMatrixReader if frames else kaldi.SequentialFloatVectorReader
        assert [key for key, value in reader(f"scp:{scp}") if value.size] == list(read_table(scp))
        assert all(location.startswith(str(copy.work)) for location in read_table(scp).values())


def test_a_run_killed_again_and_again_resumes_to_the_same_predictions_on_two_jobs(finished, voices, tmp_path):
    experiment = Experiment(tmp_path, "--corpus", voices, "--nj", 2)
    folders = ["data/scan", "feats/lld/*", "exp/speakers/fold1"]
    folders += [f"exp/label/fold1/{name}" for name in ("dnn/nets", "pt", "systems")]
    for pattern in (
        *(f"{folder}/.made/*" for folder in folders),
        "exp/label/fold1/systems/.made/fusion*",
        "exp/.made/*",
    ):
        process = subprocess.Popen(list(map(str, experiment.command())), env=ENVIRONMENT, start_new_session=True)
        while process.poll() is None and not any(tmp_path.glob(pattern)):
            time.sleep(0.001)
        os.killpg(process.pid, signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL
    experiment.run("--stop-stage", 9)
    assert predictions(tmp_path) == predictions(finished.work)


def test_a_failed_write_is_explained_and_resumes(finished, copy):
    shutil.rmtree(copy.work / "feats/mfcc")
    output = run(
        *copy.command(),
        ok=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
    )
    assert "File too large" in output and not list(copy.work.glob("feats/mfcc/**/*.ark"))
    assert all(name.startswith("feats/mfcc/") for name in rerun(copy))


def test_changes_redo_exactly_what_depends_on_them(copy):
    fusion = {"systems/fusion", "systems/fusion-global", "exp/score", "exp/report"}
    assert rerun(copy, "--nj", 2, "--streams", "pt compare") <= {"exp/score", "exp/report"}
    assert rerun(copy, "--fusion", "mean") == fusion
    assert rerun(copy, "--pt-step", 0.1) == fusion | {"pt/pt", "systems/pt"}
    copy.arguments += ("--pt-step", 0.1)

    def relabel(side):
        key = next(iter(read_table(copy.work / f"data/fold1/{side}/utt2label")))
        edit_table(copy.work / "data/all/utt2label", lambda table: table | {key: "weary"})

    (copy.work / "data/all/spk2fold").write_text(
        "".join(
            f"{speaker} {fold}\n"
            for fold in (1, 2, 3)
            for speaker in read_table(copy.work / f"data/fold{fold}/test/spk2utt")
        )
    )
    relabel("test")
    assert {name for name in rerun(copy) if not name.startswith("data/")} == {"exp/score", "exp/report"}
    relabel("train")
    redone = rerun(copy)
    assert redone > fusion | {"dnn/nets/pair1", "pt/pt", "systems/pt", "systems/compare"}
    assert not any(name.startswith(("feats", "data/scan", "exp/speakers")) for name in redone)

    (copy.work / "exp/label/fold1/pt/feats.ark").write_bytes(b"damaged")
    assert rerun(copy) == {"pt/pt"}


def test_changed_audio_is_extracted_alone_and_redoes_what_follows(copy, voices, tmp_path):
    copy.arguments = ("--corpus", shutil.copytree(voices, tmp_path / "corpus"))
    assert "frames (mfcc, lld, voice): up to date" in copy.run("--stop-stage", 9)
    path = tmp_path / "corpus/voice01-calm-1.flac"
    soundfile.write(path, soundfile.read(path)[0][::-1], 16000)
    assert "is out of date" in copy.run("--stage", 7, ok=False)
    redone = rerun(copy)
    (batch,) = (name for name in redone if name.startswith("feats/lld/") and "batch" in name)
    assert len(json.loads((copy.work / f"{batch}.json").read_text())["offsets"]["feats"]) == 1
    assert redone > {"feats/compare/gather", "systems/compare", "exp/score"}

    path.write_text("not audio")
    (tmp_path / "corpus/voice05-tense-2.flac").write_bytes(b"")
    output = copy.run(ok=False)
    assert "voice01-calm-1.flac" in output and "voice05-tense-2.flac" in output


@pytest.mark.parametrize("schedule", ["one-cycle", "newbob"])
def test_an_ensemble_trained_as_one_model_is_the_one_trained_in_pairs(copy, schedule):
    nets, found = copy.work / "exp/label/fold1/dnn/nets", []
    arguments = "--config", "small.conf", "--precision", "float32", "--dnn-schedule", schedule, "--dnn-input-noise", 0
    for together in 2, 4:
        run("train_dnn.py", *arguments, "--dnn-together", together, "--nj", 2, "data", "feats", "exp", cwd=copy.work)
        found.append((load_state(nets / "pair2.npz")["weight1"], read_table(nets / "pair2.utt2net")))
    assert len(list(copy.work.glob("exp/log/train_dnn.*.log"))) == 1
    assert found[0][1] == found[1][1]
    assert np.corrcoef(found[0][0].ravel(), found[1][0].ravel())[0, 1] > 0.99


def test_a_late_start_refuses_outdated_inputs(copy):
    copy.run("--test-folds", 4, "--stop-stage", 1)
    assert "is out of date" in copy.run("--test-folds", 4, "--stage", 7, ok=False)


def test_the_published_protocol_in_halves(copy):
    copy.run(
        "--config", "conf/paper.conf", "--dnn-protocol", "halves", "--dnn-units", 16, "--stop-stage", 9,
    )  # fmt: skip
    fold, train = copy.work / "exp/label/fold1", read_table(copy.work / "data/fold1/train/utt2spk")
    first, second = (
        {train[key] for key in read_table(fold / f"pt/{half}/feats.scp") if key in train} for half in ("half1", "half2")
    )
    assert len(first) == len(second) == 4 and not first & second
    assert read_table(fold / "systems/pt.cv.scp").keys() == train.keys()
    used = {row["system"]: row["test_speakers"] for row in read_csv(copy.work / "exp/results.csv")}
    assert (used["pt"], used["pt-global"], used["dnn-vote"]) == ("cluster", "none", "none")
    run("standardize_feats.py", "--streams", "compare", "--folds", 1, "data", "feats", "exp", cwd=copy.work)
    assert len(read_table(fold / "standardized/compare/speaker.scp")) == 96


def test_nothing_that_the_user_wrote_is_lost(voices, tmp_path):
    (tmp_path / "data/all").mkdir(parents=True)
    (tmp_path / "data/all/utt2spk").write_text("mine\n")
    corpus = shutil.copytree(voices, tmp_path / "corpus")
    experiment = Experiment(tmp_path, "--corpus", corpus, "--stop-stage", 1)
    experiment.run()
    edit_table(labels := tmp_path / "data/all/utt2label", lambda table: table | {"voice01-calm-1": "tense"})
    edited = labels.read_text()
    assert "keeping your edits" in experiment.run() and labels.read_text() == edited
    (corpus / "voice12-calm-1.flac").unlink()
    experiment.run()
    assert {file.read_text() for file in tmp_path.glob("data/all/.backup/*/*")} == {"mine\n", edited}
