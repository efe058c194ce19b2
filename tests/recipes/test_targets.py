"""Numbers, ranks and diagnoses, from a table to a model."""

import csv

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import cohen_kappa_score, recall_score, roc_auc_score

import paraling
from helpers import SHARED_STORE, edit_table, run, table, template
from paraling.corpus.data_dir import DataDir
from paraling.formats.archive import Archive

GRADES = {"weary": "none", "calm": "mild", "tense": "very high", "lively": "very high"}
LEVELS = {"weary": 1, "calm": 3, "tense": 6, "lively": 8}
OPTIONS = [
    *("--streams", "compare pt", "--standardize", "global", "--export-from", 1),
    *("--targets", "level grade:ordinal", "--rank-order", "none mild 'very high'", "--raters", "level:rater*"),
]


@pytest.fixture(scope="module")
def rated(tmp_path_factory, voices):
    """Every seventh row has no grade."""
    folder, rng, rows = tmp_path_factory.mktemp("rated"), np.random.default_rng(0), []
    for number, path in enumerate(sorted(voices.iterdir())):
        speaker, manner, _ = path.stem.split("-")
        ratings = LEVELS[manner] + rng.integers(-1, 2, 3)
        rows.append(
            [path, speaker, "test" if speaker > "voice08" else "train", GRADES[manner] * (number % 7 > 0), *ratings]
        )
    corpus = table(folder, rows, ("path", "speaker", "split", "grade", "rater 1", "rater 2", "rater 3"))
    template(folder / "work", corpus, *OPTIONS)
    return folder


def test_the_scores_are_those_of_the_predictions_and_the_model_repeats_them(rated):
    exp, corpus = rated / "work/exp", pd.read_csv(rated / "labels.csv", keep_default_na=False)
    scores = pd.read_csv(exp / "results.csv")
    pd.testing.assert_frame_equal(paraling.load_results(exp).scores, scores, check_dtype=False)
    level, grade = (scores.set_index(["target", "system"]).loc[name, "fusion"] for name in ("level", "grade"))
    levels, grades = (pd.read_csv(exp / name / "predictions/fusion.csv").merge(corpus) for name in ("level", "grade"))
    truth, graded = levels.filter(like="rater").mean(axis=1), grades[grades.grade != ""]
    assert level.score == pytest.approx(pearsonr(truth, levels.prediction)[0], abs=1e-4) and level.score > 0.6
    assert level.rmse < level.rmse_baseline and level.ceiling > 0.8
    kappa = cohen_kappa_score(
        graded.grade, graded.prediction, labels=["none", "mild", "very high"], weights="quadratic"
    )
    assert grade.score == pytest.approx(kappa, abs=1e-4) and (grade.utterances, grade.unlabelled) == (28, 4)
    assert {"level-scatter.pdf", "grade-residuals.pdf"} < {path.name for path in (exp / "report").iterdir()}

    model = paraling.load_model(exp / "level/model")
    answers = [(each.value, *each.interval) for each in model.predict_many(levels.path)]
    np.testing.assert_allclose(answers, levels[["prediction", "low", "high"]], atol=0.01)
    assert model.manifest.expected["fusion"].measures["pearson"].value == level.score
    printed = csv.DictReader(run("paraling", "predict", exp / "grade/model", *grades.path[:8]).splitlines())
    assert [list(row.values())[2:-1] for row in printed] == grades[["prediction", "low", "high"]][:8].values.tolist()


def test_test_labels_and_speakers_change_no_number_or_rank(rated, rng):
    work, other = rated / "work", rated / "other"
    corpus = pd.read_csv(rated / "labels.csv", keep_default_na=False)
    tested = corpus.split == "test"
    corpus.loc[tested, ["grade", "rater 1", "speaker"]] = [["mild", 12, f"s{row % 3}"] for row in range(tested.sum())]
    corpus.to_csv(rated / "other.csv", index=False)
    template(other, rated / "other.csv", *OPTIONS, "--stop-stage", 8)
    for scp in (scps := list(work.glob("exp/*/fold1/systems/*.test.scp"))):
        before, after = (
            np.stack([row for _, row in Archive(each / scp.relative_to(work)).items()]) for each in (work, other)
        )
        assert sorted(before.tolist()) == sorted(after.tolist())
    assert len(scps) == 18
    edit_table(other / "data/fold1/train/utt2level", lambda labels: labels | {min(labels): "high"})
    with pytest.raises(paraling.UserError, match="high cannot be continuous"):
        DataDir(other / "data/fold1/train").training_set("level")


def test_a_diagnosis_is_scored_and_predicted_by_person_across_tasks(tmp_path, rows):
    """Patients are the voices that are heard only when they are weary, and controls when they are lively."""
    is_sick = {speaker: int(speaker[5:]) % 2 for _, speaker, *_ in rows}
    corpus = pd.DataFrame(
        [
            [str(path), speaker, "PD" if is_sick[speaker] else "control", f"take {path.stem[-1]}"]
            for path, speaker, manner, _ in rows
            if manner == ("weary" if is_sick[speaker] else "lively")
        ],
        columns=["path", "speaker", "label", "task"],
    )
    results = paraling.run(
        corpus, tmp_path, streams="compare", task_column="task", test_folds=2, repeats=2, inner_folds=3, nj=1,
        standardize="global", permutations=4, sensitivity=0.7, prevalence=0.1, feature_store=SHARED_STORE[1],
        augment=False, detector_examples=80,
    )  # fmt: skip
    headline, by_repeat = results.scores.iloc[0], []
    for folder in "", "repeats/2":
        people = pd.read_csv(tmp_path / "exp/label" / folder / "people/fusion.csv")
        assert list(people.columns) == ["speaker", "prediction", "PD", "control"] and len(people) == 12
        truth = people.speaker.map(is_sick)
        by_repeat.append(
            [100 * recall_score(truth, people.prediction == "PD", average="macro"), roc_auc_score(truth, people.PD)]
        )
    assert (headline.score, headline.auc) == pytest.approx(np.mean(by_repeat, axis=0), abs=0.01) and headline.auc > 0.8
    permuted = pd.read_csv(tmp_path / "exp/label/permutations.csv").score
    assert (headline.unit, headline.repeats, len(permuted)) == ("person", 2, 5)
    assert (permuted[0], headline.permutation_p) == pytest.approx(
        (by_repeat[0][0], np.mean(permuted >= permuted[0])), abs=0.01
    )
    assert (tmp_path / "exp/report/label-roc.pdf").is_file()

    corpus.to_csv(tmp_path / "files.csv", index=False)
    own, model = corpus[corpus.speaker == "voice01"], tmp_path / "exp/label/model"
    arguments = model, *own.path, "--by-person", "--speakers", tmp_path / "files.csv", "--prevalence", 0.1
    (printed,) = csv.DictReader(run("paraling", "predict", *arguments).splitlines())
    models = {task: results.model("label", task) for task in set(own.task)}
    even = models["take 1"].combine([models[task].predict(path) for path, task in zip(own.path, own.task, strict=True)])
    odds = even.probabilities["PD"] / even.probabilities["control"] / 9
    assert (printed["speaker"], printed["prediction"]) == ("voice01", even.label)
    assert float(printed["PD"]) == pytest.approx(odds / (1 + odds), abs=1e-5)

    first, paths = models["take 1"], list(own.path)
    assert first.predict_person(paths, prevalence=0.1) == first.combine(first.predict_many(paths), prevalence=0.1)
