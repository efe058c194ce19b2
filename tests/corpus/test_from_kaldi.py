"""Reading Kaldi's data directories, and writing those that Kaldi accepts."""

import contextlib
import os
import shutil
import subprocess

import kaldi_native_io as kaldi
import kaldiio
import numpy as np
import pytest
import soundfile

from helpers import mutations, run, table
from paraling.corpus.data_dir import DataDir, audio_sources, write_data_dir
from paraling.corpus.entries import ImportOptions
from paraling.corpus.from_kaldi import read_kaldi_corpus
from paraling.corpus.kaldi_rules import as_kaldi_wants
from paraling.errors import UserError
from paraling.formats.tables import read_table, write_table
from paraling.settings import options_of


def read(folder, **arguments):
    return read_kaldi_corpus(folder, options_of(ImportOptions), ("label",), **arguments)


def test_any_kaldi_directory_ends_in_a_result_or_a_clear_error(tmp_path, rng):
    files = {"wav.scp": "r a.wav\nq cat b.wav |\n", "segments": "u r 0 1.5\nv q 1 -1\n", "utt2spk": "u s\nv s\n"}
    files["utt2label"] = "u x\nv y\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for name, text in files.items():
        for changed in *mutations(text, rng, 150), text:
            (tmp_path / name).write_text(changed)
            with contextlib.suppress(UserError):
                tables, _ = read(tmp_path)
                assert tables["utt2label"].keys() == tables["segments"].keys()


def kaldi_splits(folder, name, lacking):
    for split in "train", "dev", "test":
        (folder / split).mkdir()
        values = {"wav.scp": "a.wav", "utt2label": "x", "utt2spk": f"{split}-speaker", name: f"{split}-value"}
        for file, value in values.items():
            if (file, split) != (name, lacking):
                (folder / split / file).write_text(f"{split}1 {value}\n")
    return folder


@pytest.mark.parametrize("name", ["utt2spk", "utt2task", "utt2recording", "text"])
def test_a_table_that_matters_and_that_one_split_lacks_is_refused(tmp_path, name):
    with pytest.raises(UserError, match=f"dev: no {name}"):
        read(kaldi_splits(tmp_path, name, "dev"), reads_text=True)


@pytest.mark.parametrize("name", ["text", "utt2num_frames"])
def test_an_unused_table_that_one_split_lacks_is_named(tmp_path, name):
    tables, account = read(kaldi_splits(tmp_path, name, "test"))
    assert account[-1].endswith(f"does not use them: {name}") and name not in tables


def test_a_test_directory_without_speakers_keeps_those_of_the_others(tmp_path):
    tables, _ = read(kaldi_splits(tmp_path, "utt2spk", "test"))
    assert tables["utt2spk"] == {"train1": "train-value", "dev1": "dev-value", "test1": "unknown-test-speakers"}


def test_directories_are_splits_by_their_names_and_none_with_new_audio_is_left_out(tmp_path):
    kaldi_splits(tmp_path, "text", None)
    (tmp_path / "test").rename(tmp_path / "test_clean")
    (tmp_path / "dev").rename(tmp_path / "eval92")
    shutil.copytree(tmp_path / "train", tmp_path / "train_hires")
    tables, account = read(tmp_path)
    assert tables["utt2split"] == {"train1": "train", "dev1": "test", "test1": "test"}
    assert tables["utt2directory"]["dev1"] == "eval92" and account[-1].endswith("directories: train_hires")
    (tmp_path / "eval92").rename(tmp_path / "clinic")
    with pytest.raises(UserError, match="clinic has utterances that"):
        read(tmp_path)


def test_a_split_under_another_name_is_used(tmp_path):
    tables = {"wav.scp": "a.wav b.wav", "utt2spk": "s t", "utt2label": "x y"}
    write_data_dir(tmp_path, {name: dict(zip("uv", text.split(), strict=True)) for name, text in tables.items()})
    write_table(tmp_path / "spk2set", {"s": "Training", "t": "Test"})
    assert read(tmp_path)[0]["utt2split"] == {"u": "train", "v": "test"}


def test_archives_channels_and_a_pipe_that_is_cut_short(tmp_path, rng):
    samples = rng.integers(-9000, 9000, (2, 160_000)).astype(np.int16)
    samples[:, ::2] = -samples[:, 1::2]  # no offset
    soundfile.write(tmp_path / "call.wav", samples.T, 16000)
    with kaldi.WaveWriter(f"ark,scp:{tmp_path}/k.ark,{tmp_path}/k.scp") as writer:
        for key in "first", "k":
            writer.write(key, kaldi.WaveData(16000, kaldi.FloatMatrix(samples.astype("f"))))
    flac = {"f": (16000, samples.T)}
    kaldiio.save_ark(
        f"{tmp_path}/f.ark", flac, f"{tmp_path}/f.scp", write_function="soundfile", write_kwargs={"format": "flac"}
    )
    recordings = read_table(tmp_path / "k.scp") | read_table(tmp_path / "f.scp")
    recordings = {key: os.path.basename(location) for key, location in recordings.items()}
    recordings["p"] = "cat call.wav call.wav call.wav | head -c 100044 |"
    segments = {key: f"{key} 0.5 1.5 1" for key in "kfp"}
    write_data_dir(tmp_path, {"wav.scp": recordings, "segments": segments, "utt2spk": dict.fromkeys("kfp", "s")})
    write_table(tmp_path / "spk2label", {"s": "x"})
    tables, account = read(tmp_path)
    assert account[-1].endswith("no segment: first")
    for source in audio_sources(tables).values():
        assert np.array_equal(source.read() * 32768, samples[1, 8000:24000])


def check_as_kaldi_does(folder):
    """With Kaldi's own script too, if KALDI_ROOT names a copy of it."""
    rules = "sort -C -u -k1,1 utt2spk && sort -C -k2 utt2spk && sort -C -u -k1,1 spk2utt && sort -C -u -k1,1 wav.scp"
    rules += " && { ! test -f segments || awk 'NF != 4 || $4 <= $3 { exit 1 }' segments; }"
    subprocess.run(["bash", "-c", rules], cwd=folder, env=os.environ | {"LC_ALL": "C"}, check=True)
    if root := os.environ.get("KALDI_ROOT"):
        flags = ["--no-feats"] if (folder / "text").exists() else ["--no-feats", "--no-text"]
        subprocess.run(["utils/validate_data_dir.sh", *flags, folder], cwd=f"{root}/egs/wsj/s5", check=True)


def test_any_speakers_names_end_in_kaldis_order_and_ids_that_are_in_it_stay(tmp_path, rng):
    for _ in range(40):
        names = ["".join(rng.choice(list("a1-!_é"), rng.integers(1, 4))) for _ in range(6)]
        utt2spk = {f"{name}-{rng.choice(list('a1!'))}{row}": name for row, name in enumerate(names)}
        tables = as_kaldi_wants({"utt2spk": utt2spk, "wav.scp": {key: key for key in utt2spk}})
        write_data_dir(tmp_path, {name: tables[name] for name in ("utt2spk", "wav.scp")})
        check_as_kaldi_does(tmp_path)
        assert {tables["wav.scp"][key]: speaker for key, speaker in tables["utt2spk"].items()} == utt2spk
        assert tables.get("utt2given_id", tables["wav.scp"]) == tables["wav.scp"] and as_kaldi_wants(tables) == tables


@pytest.mark.parametrize("joined", [False, True])
def test_kaldi_accepts_all_that_stage_1_writes_of_a_table_of_calls(tmp_path, rows, joined):
    """Each file has a voice on each channel. One speaker's name starts another's, and the segments have no end."""
    lines, heard = [], {}
    for call, (left, right) in enumerate(zip(rows[:24], rows[24:48], strict=True)):
        sides = [soundfile.read(row[0], 12000, dtype="int16")[0] for row in (left, right)]
        soundfile.write(tmp_path / f"{call}.wav", np.transpose(sides), 16000)
        for channel, row, side in zip("AB", (left, right), sides, strict=True):
            speaker = "s" + "-0" * int(row[1][5:])
            lines.append([f"{call}.wav", speaker, row[2], channel, 0.25, "", "<s> a\x01b", 30 + call, row[2] + speaker])
            heard[f"labels.csv, line {len(lines) + 1}"] = side[4000:] / 32768
    corpus = table(tmp_path, lines, ("path", "speaker", "label", "channel", "start", "end", "text", "age", "story"))
    output = run("import_corpus.py", corpus, tmp_path / "data", *["--recording-column", "story"] * joined)
    run("make_folds.py", tmp_path / "data")
    assert "channel = channel, start = start, end = end" in output and "not used: age" in output
    for file in (tmp_path / "data").rglob("utt2spk"):
        if file.stat().st_size:
            check_as_kaldi_does(file.parent)
    data = DataDir(tmp_path / "data" / ("chunks" if joined else "fold1/train"))
    assert set(data.table("text").values()) == {"a b"} and data.has("utt2age")
    for key, source in data.sources().items():
        np.testing.assert_allclose(source.read(), heard[data.table("utt2origin")[key]], atol=3e-4)
