import kaldiio
import numpy as np
import pytest

from helpers import table, template
from paraling.errors import UserError
from paraling.formats.audio import AudioSource
from paraling.formats.tables import write_csv
from paraling.frames.base import Clip
from paraling.settings import options_of
from paraling.streams.custom import Custom, CustomOptions


def vector(path, key="007"):
    return Custom(options_of(CustomOptions, custom_feats=path)).extract(Clip(key, AudioSource("")))["feats"].tolist()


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
        clips = [Clip(key, AudioSource("")) for key in labels]
        Custom(options_of(CustomOptions, custom_feats=tmp_path / name)).check(clips, {"severity": labels})

    check("clean.csv")
    for name, column in ("named.csv", "Severity"), ("coded.csv", "code"), ("a.ark", 3):
        with pytest.raises(UserError, match=f"column {column} holds the target severity"):
            check(name)


def test_rows_are_found_by_path_start_or_given_id_and_none_serves_twice(tmp_path):
    clips = [Clip(f"u{n}", AudioSource(f"/corpus/{'ab'[n // 2]}/x.wav", n % 2 / 2), given_id=f"g{n}") for n in range(4)]
    times = ["0 days 00:00:00", "0 days 00:00:00.500000"] * 2
    paths = ["/corpus/a/x.wav", "../a/X.WAV", "b\\x.wav", "b/x"]
    tables = {
        "smile.csv": [["file", "start", "end", "f"], *zip(paths, times, times, range(4), strict=True)],
        "ids.csv": [["Unnamed: 0", "utt", "f"], *([9, f"g{n}", n] for n in range(4))],
        "short.csv": [["path", "f"], ["x.wav", 1]],
    }
    for name, rows in tables.items():
        write_csv(tmp_path / name, rows)
        stream = Custom(options_of(CustomOptions, custom_feats=tmp_path / name))
        if name == "short.csv":
            with pytest.raises(UserError, match="u1: it would share an entry"):
                stream.check(clips, {})
        else:
            assert [stream.extract(clip)["feats"].tolist() for clip in clips] == [[0], [1], [2], [3]]


def test_a_value_that_is_not_a_number_is_named_in_stage_1(tmp_path, rows, rng):
    vectors = {row[0].name: rng.normal(size=3) for row in rows}
    vectors[rows[5][0].name][1] = np.nan
    kaldiio.save_ark(str(tmp_path / "own.ark"), vectors)
    arguments = "--streams", "custom", "--custom-feats", tmp_path / "own.ark"
    output = template(tmp_path / "work", table(tmp_path, rows), *arguments, ok=False)
    assert f"{rows[5][0].stem}: column 2 of its entry" in output and "Stage 2" not in output
