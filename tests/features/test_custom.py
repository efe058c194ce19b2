import kaldiio
import numpy as np
import pytest

from helpers import options
from paraling.errors import UserError
from paraling.features.base import Clip
from paraling.features.custom import Custom, CustomOptions
from paraling.formats.audio import AudioSource
from paraling.formats.tables import write_csv


def vector(path, key="007"):
    return Custom(options(CustomOptions, custom_feats=path)).extract(Clip(key, AudioSource("")))["feats"].tolist()


def test_a_table_and_an_archive_of_frames_give_the_same_vector(tmp_path):
    (tmp_path / "a.csv").write_text("x;Utt;y\n0,5;007;\u22122\n1;7;1\n", encoding="utf-8")
    kaldiio.save_ark(str(tmp_path / "a.ark"), {"007": np.array([[0.0, -1], [1, -3]])})
    assert vector(tmp_path / "a.csv") == vector(tmp_path / "a.ark") == [0.5, -2]
    with pytest.raises(UserError, match="no entry"):
        vector(tmp_path / "a.csv", "other")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("utt,x,Label\n007,1,0", "label would become a feature"),
        ("utt,x\n007,nan", "line 2, column x"),
        ("utt,x\n007,1\n007,2", "twice"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        vector(tmp_path / "a.csv")


def test_a_target_among_the_columns_is_refused_by_its_name_or_its_values(tmp_path, rng):
    labels = {f"u{row}": "abc"[row % 3] for row in range(12)}
    values = np.c_[rng.normal(size=12), np.ones(12), np.arange(12) % 3 == 1]
    kaldiio.save_ark(str(tmp_path / "a.ark"), dict(zip(labels, values, strict=True)))
    for name, header in ("named.csv", "utt,Severity,y"), ("clean.csv", "utt,x,y"), ("coded.csv", "utt,x,y,code"):
        rows = ([key, *row[: header.count(",")]] for key, row in zip(labels, values.tolist(), strict=True))
        write_csv(tmp_path / name, [header.split(","), *rows])

    def check(name):
        Custom(options(CustomOptions, custom_feats=tmp_path / name)).refuse_labels({"severity": labels})

    check("clean.csv")
    for name, column in ("named.csv", "Severity"), ("coded.csv", "code"), ("a.ark", 3):
        with pytest.raises(UserError, match=f"column {column} holds the target severity"):
            check(name)
