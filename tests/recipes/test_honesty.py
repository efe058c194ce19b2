"""Nothing about the test set but its audio reaches a prediction."""

import numpy as np
import pytest

from helpers import SHARED_STORE, Experiment, edit_table, predictions, run, scores
from paraling.corpus.data_dir import DataDir, write_data_dir
from paraling.formats.archive import Archive, write_archive
from paraling.formats.state import load_state
from paraling.formats.tables import read_table
from paraling.networks.dnn import Networks
from paraling.networks.dnn_options import DnnOptions
from paraling.settings import options_of
from paraling.streams.registry import STREAMS
from paraling.streams.thresholding import threshold_posteriors


def run_every_stream(work, models, rows):
    """`rows` are (id, path, speaker, label, split, text, vector). Features of the same audio are made only once."""
    (work / "data/all").mkdir(parents=True)
    names = ["wav.scp", "utt2spk", "utt2label", "utt2split", "text"]
    write_data_dir(
        work / "data/all",
        {name: {row[0]: row[column] for row in rows} for column, name in enumerate(names, 1)},
    )
    write_archive(work / "own.scp", [(row[0], row[6]) for row in rows])
    run("make_folds.py", work / "data")
    Experiment(work).run(
        "--stage", 2, "--stop-stage", 9, "--streams", " ".join(STREAMS),
        *SHARED_STORE,
        "--standardize", "speaker", "--custom-feats", work / "own.scp",
        "--encoder-model", models / "whisper", "--tempo-model", models / "wav2vec2", "--text-model", models / "bert",
        "--reading-model", models / "wav2vec2", "--encoder-pt-steps", 10,
    )  # fmt: skip


@pytest.fixture(scope="module")
def rows(voices):
    rng, rows = np.random.default_rng(0), []
    for path in sorted(voices.glob("voice0[1-8]*")):
        speaker, label, _ = path.stem.split("-")
        text = " ".join(rng.choice(["good", "bad", "day"], 5))
        rows.append(
            (
                path.stem,
                path,
                speaker,
                label,
                "test" if speaker > "voice06" else "train",
                text,
                rng.normal(size=3),
            )
        )
    return rows


@pytest.fixture(scope="module")
def plain(tmp_path_factory, models, rows):
    run_every_stream(work := tmp_path_factory.mktemp("plain"), models, rows)
    return work


def test_test_labels_ids_order_and_speakers_change_no_prediction(plain, models, rows, tmp_path, rng):
    train, test = ([row for row in rows if row[4] == split] for split in ("train", "test"))
    labels, order = rng.permutation([row[3] for row in test]), rng.permutation(len(test))
    disguised = [(f"a{order[i]}", row[1], f"s{order[i] % 5}", labels[i], *row[4:]) for i, row in enumerate(test)]
    run_every_stream(tmp_path, models, train + disguised)
    assert {system for system, _ in predictions(plain)} > {*STREAMS, "fusion"}
    assert predictions(tmp_path) == predictions(plain)
    assert scores(tmp_path) != scores(plain)


def test_other_test_audio_changes_nothing_fitted_and_no_global_prediction(plain, models, rows, tmp_path):
    run_every_stream(tmp_path, models, [row for row in rows if row[2] != "voice08"])
    fitted = [path.relative_to(plain) for path in plain.glob("exp/**/*.npz")]
    assert {"nets", "16", "2", "systems"} < {path.parent.name for path in fitted}
    assert all((plain / path).read_bytes() == (tmp_path / path).read_bytes() for path in fitted)
    before = predictions(plain)
    for key, row in predictions(tmp_path).items():
        if key[0].endswith("-global"):
            np.testing.assert_allclose(np.array(row[1:], float), np.array(before[key][1:], float), atol=3e-6)


def test_pt_features_come_only_from_dnns_that_never_saw_the_speaker(finished):
    dnn, train = finished.work / "exp/label/fold1/dnn", DataDir(finished.work / "data/fold1/train")
    speaker_of, frames = train.table("utt2spk"), Archive(finished.work / "feats/lld/feats.scp")
    networks = Networks([load_state(dnn / f"nets/pair{pair}.npz") for pair in (1, 2)], options_of(DnnOptions))
    seen = [
        {speaker_of[key] for key, net in read_table(dnn / f"nets/pair{pair}.utt2net").items() if net == number}
        for pair in (1, 2)
        for number in "12"
    ]
    for key, features in Archive(dnn.parent / "pt/feats.scp").items():
        blind = [net for net in range(4) if speaker_of.get(key) not in seen[net]]
        assert len(blind) == (2 if key in speaker_of else 4)
        np.testing.assert_allclose(
            features, threshold_posteriors(networks.posteriors(frames[key], blind), 0.02), atol=0.02
        )


def test_a_dnn_is_blind_to_the_labels_of_the_speakers_that_it_is_said_not_to_have_seen(finished, tmp_path):
    copy = finished.copy(tmp_path / "work")
    nets = copy.work / "exp/label/fold1/dnn/nets"
    before = load_state(nets / "pair1.npz")["weight0"]
    speaker = next(key for key, net in read_table(nets / "pair1.utt2net").items() if net == "2")[:7]
    swap = {"calm": "tense", "tense": "calm"}
    edit_table(
        copy.work / "data/fold1/train/utt2label",
        lambda table: {k: swap.get(v, v) if k.startswith(speaker) else v for k, v in table.items()},
    )
    copy.run("--stage", 5, "--stop-stage", 5)
    after = load_state(nets / "pair1.npz")["weight0"]
    assert np.array_equal(before[0], after[0]) and not np.array_equal(before[1], after[1])


def test_with_shuffled_training_labels_the_score_is_at_chance(finished, tmp_path, rng):
    copy = finished.copy(tmp_path / "work")
    copy.run("--folds", "", "--stop-stage", 9)
    assert scores(copy.work)["fusion"] > 42
    for table in sorted(copy.work.glob("data/fold*/train/utt2label")):
        edit_table(table, lambda labels: dict(zip(labels, rng.permutation(list(labels.values())), strict=True)))
    copy.run("--folds", "", "--stage", 2, "--stop-stage", 9)
    # Chance is 25, with a standard error of 4.4 on these 96 utterances.
    assert all(abs(uar - 25) < 14 for uar in scores(copy.work).values())
