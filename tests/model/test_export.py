import csv
import io
import json
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from praatio import textgrid

import paraling
from helpers import ENVIRONMENT, ROOT, Experiment, encode, predictions, run


@pytest.fixture(scope="module", params=["ensemble", "halves"])
def exported(request, tmp_path_factory, finished, models):
    """A model of fold 1 with every stream that new audio can feed, whose experiment is then deleted."""
    folder = tmp_path_factory.mktemp("exported")
    own = shutil.copytree(models, folder / "models")
    streams = "compare pt boaw fisher tempo encoder" if request.param == "ensemble" else "pt"
    experiment = finished.copy(folder / "work")
    method = "learned" if request.param == "ensemble" else "glr"
    experiment.run(
        "--cluster-method", method,
        "--streams", streams, "--dnn-protocol", request.param, "--fusion", "mean", "--standardize", "speaker",
        "--encoder-model", own / "whisper", "--tempo-model", own / "wav2vec2", "--export-from", 1,
    )  # fmt: skip
    expected = predictions(experiment.work)
    shutil.copytree(experiment.work / "exp/label/model", folder / "my model")
    shutil.rmtree(experiment.work)
    shutil.rmtree(own)
    return folder / "my model", expected


def test_a_copied_model_reproduces_stage_9(exported, voices):
    folder, expected = exported
    model, names = paraling.load_model(folder), [name for system, name in expected if system == "fusion"]
    for system, speakers in ("fusion-global", None), ("fusion", "cluster"):
        answers = model.predict_many([voices / name for name in names], speakers=speakers)
        wanted = np.array([expected[system, name][1:] for name in names], float)
        np.testing.assert_allclose([list(answer.probabilities.values()) for answer in answers], wanted, atol=1e-4)
    assert not any(str(folder.parent).encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert any("openSMILE" in line for line in model.manifest.licences)


@pytest.fixture(scope="module")
def model(finished):
    return finished.work / "exp/label/model"


def predict(*arguments):
    done = subprocess.run(
        ["paraling", "predict", *map(str, arguments)], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout))), done


def test_the_default_model_is_fitted_on_everything_and_takes_paths_and_arrays(model, voices):
    loaded, path = paraling.load_model(model), voices / "voice03-tense-1.flac"
    assert loaded.manifest.trained_on == {"utterances": 96, "speakers": 12}
    integers, rate = soundfile.read(path, dtype="int16")
    assert (
        loaded.predict(path)
        == loaded.predict(integers, rate)
        == loaded.predict(np.c_[integers, integers] / 32768, rate)
    )
    assert loaded.predict(path).label == "tense"
    for arguments in (
        (integers,),
        (integers.astype(float), rate),
        (np.zeros(0), rate),
    ):
        with pytest.raises(paraling.UserError):
            loaded.predict(*arguments)


def test_a_folder_of_other_formats_offsets_and_channels_gets_the_clean_answers(model, voices, tmp_path):
    samples = soundfile.read(path := voices / "voice03-tense-1.flac", dtype="int16")[0]
    soundfile.write(tmp_path / "offset.wav", samples + 3277, 16000)
    soundfile.write(tmp_path / "left.wav", np.c_[-samples, samples], 16000)
    soundfile.write(tmp_path / "right.caf", np.c_[samples, -samples], 16000)
    encode(tmp_path / "film.mkv", samples / 32768, 16000, "flac", video_seconds=1)
    (tmp_path / "notes.txt").touch()
    rows, done = predict(model, path, tmp_path)
    assert len(rows) == 5 and "notes.txt" in done.stderr and not done.returncode
    np.testing.assert_allclose([float(row["tense"]) for row in rows], float(rows[0]["tense"]), atol=1e-3)
    soundfile.write(tmp_path / "call.wav", np.c_[samples[::-1], samples], 16000)
    assert predict(model, tmp_path / "call.wav", "--channel", "B")[0][0]["tense"] == rows[0]["tense"]


def test_a_bad_file_is_named_and_the_others_are_answered_as_if_alone(model, voices, tmp_path):
    for name in "voice01-calm-1.flac", "voice02-weary-1.flac":
        shutil.copy(voices / name, tmp_path)
    (tmp_path / "voice01-damaged.wav").write_text("RIFF")
    rows, done = predict(model, tmp_path, "touch ran |")
    assert done.returncode == 1 and "voice01-damaged.wav" in done.stderr and "touch ran |: No such file" in done.stderr
    assert [row["utt"] for row in rows] == ["voice01-calm-1", "voice02-weary-1"]
    assert predict(model, tmp_path / "voice02-weary-1.flac")[0] == rows[1:]


def test_speakers_from_a_table_match_the_python_interface(model, voices, tmp_path):
    files = sorted(voices.glob("voice0[12]*"))
    (tmp_path / "who.csv").write_text("Speaker;Path\n" + "".join(f"{file.name[:7]};{file}\n" for file in files))
    rows, _ = predict("--speakers", tmp_path / "who.csv", model, *files)
    answers = paraling.load_model(model).predict_many(files, speakers=[file.name[:7] for file in files])
    np.testing.assert_allclose(
        [float(row["calm"]) for row in rows], [each.probabilities["calm"] for each in answers], atol=1e-5
    )


def test_windows_along_time(model, voices, tmp_path):
    samples = np.concatenate(
        [soundfile.read(voices / f"voice04-{name}-1.flac")[0] for name in ("tense", "weary", "calm")]
    )
    soundfile.write(tmp_path / "long.wav", samples := samples[:56000], 16000)
    outputs = "--textgrid", tmp_path / "a.TextGrid", "--plot", tmp_path / "a.png"
    rows, _ = predict(model, tmp_path / "long.wav", "--window", 1, "--hop", 1, *outputs)
    assert [(float(row["start"]), float(row["end"])) for row in rows] == [(0, 1), (1, 2), (2, 3), (2.5, 3.5)]
    alone = paraling.load_model(model).predict(samples[16000:32000], 16000)
    assert float(rows[1]["weary"]) == pytest.approx(alone.probabilities["weary"], abs=1e-5)
    entries = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), False).getTier("label").entries
    assert (entries[0].label, entries[-1].end) == (rows[0]["prediction"], 3.5)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_no_file_of_the_users_is_overwritten_by_a_textgrid_or_a_plot(model, voices, tmp_path):
    first, second = (shutil.copyfile(voices / "voice01-calm-1.flac", tmp_path / name) for name in ("a.flac", "b.flac"))
    (notes := tmp_path / "notes.txt").write_text("mine")
    (link := tmp_path / "link.TextGrid").symlink_to(second)
    for option, path in ("--textgrid", first), ("--textgrid", notes), ("--textgrid", link), ("--plot", first):
        rows, done = predict(model, "--window", 3, option, path, second)
        assert done.returncode == 1 and path.name in done.stderr and not rows
    assert first.read_bytes() == second.read_bytes() == (voices / "voice01-calm-1.flac").read_bytes()
    assert notes.read_text() == "mine"

    (grid := tmp_path / "b.TextGrid").write_text("annotated")
    said = [predict(model, second, "--window", 3, "--textgrid", grid)[1].stderr for _ in range(2)]
    (backup,) = tmp_path.glob(".backup/*/b.TextGrid")
    assert backup.read_text() == "annotated" and str(backup.parent) in said[0] and not said[1]
    assert "IntervalTier" in grid.read_text()


def test_a_model_of_format_1_gives_the_answers_that_it_gave(voices):
    """Version 0.1.0 made it from the demo's voices, and wrote the answers."""
    folder = ROOT / "tests/model/format1"
    model, answers = paraling.load_model(folder / "model"), json.loads((folder / "answers.json").read_text())
    files = [voices / name for name in answers["files"]]
    for how, speakers in ("alone", None), ("cluster", "cluster"), ("named", [file.name[:7] for file in files]):
        found = [list(each.probabilities.values()) for each in model.predict_many(files, speakers=speakers)]
        np.testing.assert_allclose(found, answers[how], atol=1e-3)


def test_a_stream_with_no_weight_is_not_computed(model, voices, monkeypatch):
    loaded = paraling.load_model(model)
    loaded._alone.weights[:] = [1, 0]
    monkeypatch.setattr("paraling.streams.thresholding.Thresholding.transform", None)
    assert loaded.predict(voices / "voice03-tense-1.flac").label == "tense"


def test_damaged_and_newer_models_are_refused(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")
    manifest = json.loads((copy / "model.json").read_text())
    (copy / "compare/svm.npz").write_bytes((copy / "compare/svm.npz").read_bytes()[:-9])
    for text, message in [
        (json.dumps(manifest), "svm.npz is missing or damaged"),
        (json.dumps(manifest | {"format_version": 3, "streams": 0}), "Upgrade"),
        (json.dumps(manifest | {"classes": manifest["classes"][::-1]}), "damaged or was edited"),
        ("{", "damaged"),
    ]:
        (copy / "model.json").write_text(text)
        with pytest.raises(paraling.UserError, match=message):
            paraling.load_model(copy)


def test_a_model_is_not_exported_by_another_protocol_than_was_scored(finished, tmp_path):
    assert "--dnn-steps=30" in finished.copy(tmp_path / "work").run("--stage", 10, "--dnn-steps", 31, ok=False)


def test_a_model_takes_the_options_of_its_scores_where_none_is_given(finished, tmp_path):
    output = run("export_model.py", "data", "feats", "exp", cwd=finished.copy(tmp_path / "work").work)
    assert "--dnn-steps=30" in output and "pairs of DNNs: up to date" in output


def test_a_model_is_not_exported_with_other_sizes_than_were_scored(finished, tmp_path):
    experiment, boaw = finished.copy(tmp_path / "work"), ("--streams", "boaw", "--boaw-sizes")
    experiment.run(*boaw, "16 32", "--stop-stage", 9)
    assert "--boaw-sizes=16 32" in experiment.run(*boaw, "16", "--stage", 10, ok=False)
    assert "fitted features: made 1 of 3" in experiment.run(*boaw, "8 16 32", "--stop-stage", 6)
    experiment.run(*boaw, "16", "--stage", 9, "--stop-stage", 9, "--report-clips", 1)
    assert "--boaw-sizes=16 32" in (experiment.work / "exp/report.html").read_text()


def test_the_wheel_runs_the_demo_and_a_prediction_outside_the_checkout(tmp_path, voices):
    """Its environment borrows this one's dependencies, but not the checkout. Its path is not ASCII."""
    run("python", "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    run("python", "-m", "venv", "--without-pip", tmp_path / "é")
    (packages,) = tmp_path.glob("é/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(np.__path__[0].removesuffix("numpy"))
    run(tmp_path / "é/bin/python", "-m", "pip", "install", "--no-deps", "--ignore-installed", *tmp_path.glob("*.whl"))
    run(tmp_path / "é/bin/paraling", "new", "--recipe", "demo", tmp_path / "my recipe", cwd=tmp_path)
    run(
        tmp_path / "my recipe/run.sh",
        *Experiment(tmp_path / "work").command("--streams", "compare", "--export-from", 1)[1:],
        cwd=tmp_path,
    )
    log = next(tmp_path.glob("work/exp/log/train_svm.*.log")).read_text()
    assert str(tmp_path / "é") in log and str(ROOT) not in log
    arguments = tmp_path / "work/exp/label/model", voices / "voice03-tense-1.flac"
    answer = paraling.load_model(arguments[0]).predict(arguments[1])
    assert f",{answer.label}," in run(tmp_path / "é/bin/paraling", "predict", *arguments, cwd=tmp_path)
