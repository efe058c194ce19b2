import shutil

from helpers import ROOT, corpus, run, scores
from paraling.formats.tables import read_table


def test_emodb_is_classified_far_above_chance(tmp_path):
    run(
        ROOT / "egs/emodb/run.sh", "--corpus", corpus("emodb"), "--work-dir", tmp_path,
        "--folds", "1 2", "--stop-stage", 9,
        "--streams", "compare pt boaw fisher", "--dnn-count", 2, "--dnn-steps", 200,
        "--boaw-sizes", 256, "--fisher-sizes", 8,
    )  # fmt: skip
    assert scores(tmp_path)["fusion"] > 75 and min(scores(tmp_path).values()) > 50


def test_ravdess_has_its_six_folds_and_takes_the_published_files(tmp_path):
    folder = shutil.copytree(corpus("ravdess"), tmp_path / "corpus", copy_function=shutil.copyfile)
    for original in corpus("ravdess-originals").iterdir():
        (copy,) = folder.rglob(f"{original.stem}.flac")
        copy.parent.chmod(0o755)
        copy.unlink()
        shutil.copyfile(original, copy.with_suffix(".wav"))
    run(ROOT / "egs/ravdess/run.sh", "--corpus", folder, "--work-dir", tmp_path, "--stop-stage", 1)
    assert list(read_table(tmp_path / "data/fold4/test/spk2utt")) == [
        "actor03",
        "actor05",
        "actor07",
        "actor24",
    ]
    assert all(len(read_table(tmp_path / f"data/fold{fold}/test/utt2label")) == 240 for fold in range(1, 7))
    assert all(2.5 < float(seconds) < 5.5 for seconds in read_table(tmp_path / "data/all/utt2dur").values())
