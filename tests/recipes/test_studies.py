"""Studies of other designs than acted emotions: labels of persons, other sites, dev sets, tasks, transcripts."""

import json

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

import paraling
from helpers import QUICK, edit_table, judge_everything, predictions, read_csv, results, run, table, template
from paraling.formats.archive import Archive
from paraling.formats.tables import read_table, write_csv


def manifest(folder):
    return json.loads((folder / "model.json").read_text())


def test_labels_of_persons_are_not_standardised_away_and_their_order_is_no_matter(tmp_path, rows):
    people = [[path, speaker, int(speaker[5:]) % 2, int(speaker[5:]) < 5] for path, speaker, *_ in rows]
    corpus, work = table(tmp_path, people, ("path", "speaker", "a", "b")), tmp_path / "work"
    output = template(work, corpus, "--targets", "a b", "--config", "conf/paper.conf", ok=False)
    assert "belongs to the person" in output and "Stage 2" not in output
    folds = []
    for targets, last in ("b a", 1), ("a b", 9):
        template(work, corpus, *QUICK, "--targets", targets, "--stop-stage", last)
        folds.append([read_table(work / f"data/fold{fold}/test/spk2utt") for fold in range(1, 6)])
    assert folds[0] == folds[1]
    fusion, alone = (results(work, "a")[system] for system in ("fusion", "fusion-global"))
    assert fusion | {"system": ""} == alone | {"system": ""} and fusion["by_speaker"] == "0.0"


def test_another_site_is_standardised_and_its_model_states_its_own_score(tmp_path, rows, monkeypatch):
    telephone = butter(6, [500, 2500], "band", fs=16000, output="sos")
    for row in (row for row in rows if row[3] == "test"):
        samples, row[0] = soundfile.read(row[0])[0], tmp_path / row[0].name
        soundfile.write(row[0], 0.2 * sosfilt(telephone, samples), 16000)
    for row in rows[-8:]:
        row[2] = ""
    work, arguments = tmp_path / "work", (table(tmp_path, rows), "--streams", "compare", "--test-speakers", "known")
    output = template(work, *arguments)
    fusion = results(work)["fusion"]
    assert float(fusion["uar"]) > float(results(work)["fusion-global"]["uar"]) + 15
    assert (fusion["utterances"], fusion["unlabelled"], fusion["speakers"]) == ("24", "8", "3")
    assert float(fusion["by_speaker"]) > 90 and fusion["by_conditions"] == "100.0"
    for text in output, (work / "exp/report.html").read_text():
        assert "24 utterances of 3 speakers (8 more have no label" in text
        assert f"{float(fusion['by_speaker']):.0f}% of the test set was standardised by the true" in text

    expected = manifest(work / "exp/label/model")["expected"]["fusion"]
    own = json.loads((work / "exp/label/final1/systems/fusion.json").read_text())["cv_uar"]
    assert expected["uar"] == pytest.approx(100 * own, abs=0.01) and "of this model: 11 speakers" in expected["basis"]

    template(work, *arguments, "--stage", 10, "--export-from", 1)
    model, tested = paraling.load_model(work / "exp/label/model"), [row for row in rows if row[3] == "test"]
    assert model.manifest.expected["fusion"].uar == float(fusion["uar"])
    judge_everything(monkeypatch)
    answers = model.predict_many([row[0] for row in tested], speakers=[row[1] for row in tested])
    wanted = np.array([predictions(work)["fusion", row[0].name][1:] for row in tested], float)
    np.testing.assert_allclose([list(each.probabilities.values()) for each in answers], wanted, atol=1e-4)
    assert 100 * np.mean([each.by_speaker for each in answers]) == pytest.approx(float(fusion["by_speaker"]), abs=0.1)


@pytest.mark.parametrize("protocol", ["ensemble", "halves"])
def test_development_labels_reach_no_dnn(tmp_path, rows, protocol):
    for row in rows:
        row[3] = "dev" if row[1] in ("voice07", "voice08") else row[3]
    work, arguments = tmp_path / "work", (table(tmp_path, rows), "--streams", "pt", "--dnn-frames", "mfcc")
    arguments += "--dnn-protocol", protocol
    template(work, *arguments, "--standardize", "global", "--stop-stage", 7)
    fold = work / "exp/label/fold1"
    development = sorted(key for key, split in read_table(work / "data/all/utt2split").items() if split == "dev")
    assert all(sorted(Archive(fold / f"systems/{name}.cv.scp")) == development for name in ("pt", "dnn-mean"))
    before = (fold / "dnn/nets/pair1.npz").read_bytes()
    edit_table(work / "data/fold1/train/utt2label", lambda labels: labels | dict.fromkeys(development, "calm"))
    small = "--config", "small.conf", *arguments[1:]
    assert "pairs of DNNs: made" in run("train_dnn.py", *small, "data", "feats", "exp", cwd=work)
    assert (fold / "dnn/nets/pair1.npz").read_bytes() == before


def test_the_model_of_each_task_states_that_tasks_score(tmp_path, rows, rng):
    tasks = [
        [path, speaker, label, "easy"] if path.stem.endswith("1") else [path, speaker, rng.choice(["x", "y"]), "noise"]
        for path, speaker, label, _ in rows
    ]
    corpus, work = table(tmp_path, tasks, ("path", "speaker", "label", "task")), tmp_path / "work"
    template(work, corpus, *QUICK, "--task-column", "task", "--folds", "", "--test-folds", 2, "--standardize", "global")
    answers = {row["path"]: row["prediction"] for row in read_csv(work / "exp/label/predictions/fusion.csv")}
    for task in "easy", "noise":
        truth, guesses = np.array([(label, answers[str(path)]) for path, _, label, own in tasks if own == task]).T
        uar = np.mean([np.mean(guesses[truth == label] == label) for label in set(truth)])
        assert manifest(work / "exp/label/model" / task)["expected"]["fusion"]["uar"] == pytest.approx(
            100 * uar, abs=0.01
        )


def test_a_model_of_supplied_transcripts_needs_them(tmp_path, rows, models):
    words = {"calm": "good", "lively": "good day", "tense": "bad", "weary": "bad day"}
    corpus = table(tmp_path, [[*row[:3], words[row[2]]] for row in rows[:48]], ("path", "speaker", "label", "text"))
    template(
        tmp_path / "work", corpus, "--streams", "text", "--text-model", models / "bert", "--standardize", "global",
        "--text-asr-model", models / "whisper", "--export-transcripts", "supplied",
    )  # fmt: skip
    model = paraling.load_model(folder := tmp_path / "work/exp/label/model")
    assert model.manifest.expected["fusion"].uar == 100
    assert [each.label for each in model.predict_many([rows[0][0]] * 4, texts=list(words.values()))] == list(words)
    with pytest.raises(paraling.UserError, match="--transcripts"):
        model.predict(rows[0][0])
    write_csv(tmp_path / "said.csv", [["path", "text"], [rows[0][0], "bad"]])
    assert (
        ",tense," in run("paraling", "predict", folder, rows[0][0], "--transcripts", tmp_path / "said.csv").split()[1]
    )
