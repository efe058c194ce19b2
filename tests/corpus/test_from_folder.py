"""Reading a corpus from the paths of its files."""

import contextlib

import numpy as np
import pytest

from helpers import encode, mutations, touch
from paraling.corpus.entries import ImportOptions, tables_of
from paraling.corpus.from_folder import read_folder_corpus
from paraling.errors import UserError
from paraling.settings import options_of


def read(folder, pattern="", **values):
    return read_folder_corpus(folder, options_of(ImportOptions, pattern=pattern, **values), ("label",))


def test_folders_by_class_and_by_pattern(tmp_path, rng):
    touch(tmp_path, "Train/sad/s1_a_b.WAV", "test/very glad/s2_1.flac", "test/very glad/._s2_1.flac", "notes.txt")
    found = read(tmp_path)
    assert not found.problems and found.account[-1].endswith("no audio: notes.txt")
    assert [(entry.labels, entry.fields) for entry in found.entries] == [
        ({"label": "sad"}, {"split": "Train"}),
        ({"label": "very glad"}, {"split": "test"}),
    ]
    for pattern in "{label}/{speaker}_*", r"(?P<label>[^/]+)/(?P<speaker>s\d)_":
        tables = tables_of(read(tmp_path, pattern).entries)[0]
        assert tables["utt2spk"] == {"s1-s1_a_b": "s1", "s2-s2_1": "s2"}
        assert tables["utt2split"] == {"s1-s1_a_b": "train", "s2-s2_1": "test"}
    assert [each.where for each in read(tmp_path, "{label}/*.flac").problems] == ["Train/sad/s1_a_b.WAV"]
    for pattern in mutations("{split}/**/{label}/{speaker}_*", rng):
        with contextlib.suppress(UserError):
            found = read(tmp_path, pattern)
            assert len(found.entries) + len(found.problems) == 2


def test_a_folder_beside_the_splits_is_no_class(tmp_path):
    touch(tmp_path, "train-clean/a/1.wav", "test2/a/2.wav", "extra/a/3.wav")
    tables, problems = tables_of(read(tmp_path).entries)
    assert tables["utt2split"] == {"1": "train", "2": "test"} and "'extra'" in problems[0].what


def test_audio_is_known_by_its_suffix_or_by_what_it_holds(tmp_path):
    touch(tmp_path, "a/1.mp4", "a/2.CAF", "a/3.amr", "a/5.TextGrid", "a/.old/6.wav")
    encode(tmp_path / "a/4.m4a", np.zeros(8000), 16000, "aac").rename(tmp_path / "a/4.recording")
    np.save(tmp_path / "a/7.npy", np.random.default_rng(0).normal(size=9999))
    found = read(tmp_path)
    assert [entry.path.name for entry in found.entries] == ["1.mp4", "2.CAF", "3.amr", "4.recording"]
    assert found.account[-1].endswith("a/.old, a/5.TextGrid, a/7.npy")


def test_other_fields_are_kept_and_a_suffix_picks_one_of_two_formats(tmp_path):
    touch(tmp_path, "north/s1_sad.wav", "north/s1_sad.mp4")
    assert "differ only in format" in read(tmp_path, "{site}/{speaker}_{label}").account[-1]
    found = read(tmp_path, "{site}/{speaker}_{label}.wav")
    assert not found.problems and tables_of(found.entries)[0]["utt2site"] == {"s1-s1_sad": "north"}
    assert found.account[-1].endswith("another format of them: north/s1_sad.mp4")


def test_a_list_of_test_files_is_not_passed_over(tmp_path):
    touch(tmp_path, "yes/1.wav", "no/2.wav", "testing_list.txt")
    with pytest.raises(UserError, match=r"testing_list.txt may hold the corpus's own split"):
        read(tmp_path)
    assert len(read(tmp_path, split_column="").entries) == 2
