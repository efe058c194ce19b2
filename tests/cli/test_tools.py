import csv
import io

import numpy as np
import pytest

from helpers import run
from paraling.formats.archive import Archive
from paraling.formats.tables import read_table


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (tmp_path / "r.wav").touch()
    files = {
        "wav.scp": f"r {tmp_path}/r.wav\n",
        "segments": "b-1 r 0 1\na-1 r 1 2\na-2 r 2 3\nc-1 r 3 4\na-1 r 1 2\n",
        "utt2spk": "b-1 b\na-1 a\na-2 a\nc-1 c\n",
        "utt2label": "a-1 x\na-2 y\nb-1 x\n",
        "spk2gender": "a f\nb m\nc m\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def test_validate_fix_subset_combine_and_split(data, tmp_path):
    assert all(
        part in run("validate_data_dir.py", data, ok=False) for part in ("no spk2utt", "not sorted", "listed twice")
    )
    assert "dropped c-1" in run("fix_data_dir.py", data)
    assert "c-1 c" in next(data.glob(".backup/*/utt2spk")).read_text()
    run("validate_data_dir.py", data)
    run("split_data.py", data, 2)
    assert [read_table(data / f"split2/{part}/spk2utt") for part in (1, 2)] == [{"a": "a-1 a-2"}, {"b": "b-1"}]
    (tmp_path / "list").write_text("b\n")
    run("subset_data_dir.py", "--spk-list", tmp_path / "list", data, tmp_path / "b")
    run("combine_data.py", tmp_path / "both", tmp_path / "b", data / "split2/1")
    assert all(file.read_text() == (data / file.name).read_text() for file in (tmp_path / "both").iterdir())
    assert "repeats ids" in run("combine_data.py", tmp_path / "twice", data, tmp_path / "b", ok=False)
    assert "not empty" in run("subset_data_dir.py", "--count", 1, data, tmp_path / "b", ok=False)
    assert "2 speakers into 3" in run("split_data.py", data, 3, ok=False)


def test_archives_are_listed_printed_and_summarised_in_a_pipe(finished):
    scp = finished.work / "feats/mfcc/feats.scp"
    key, frames = next(iter(Archive(scp).items()))
    assert run("bash", "-c", f"ark_list.py scp:{scp} | head -1") == f"{key} {len(frames)} 39\n"
    rows = list(csv.DictReader(io.StringIO(run("ark_print.py", "--format", "csv", scp, key))))
    assert np.array_equal(np.array([row["c2_d"] for row in rows], "f"), frames[:, 15])
    summary = run("bash", "-c", f"ark_print.py {scp} {key} | ark_summary.py ark,t:-").splitlines()
    assert summary[0].startswith(f"1 entries, 39 columns, {len(frames)} rows")
    column = frames[:, 0]
    np.testing.assert_allclose(
        np.array(summary[2].split()[1:], float), [column.mean(), column.std(), column.min(), column.max()], 1e-4
    )
    ark = finished.work / "feats/compare/feats.ark"
    assert "truncated" in run("bash", "-c", f"head -c 30000 {ark} | ark_list.py -", ok=False)


def test_an_utterance_is_plotted(finished, tmp_path):
    (tmp_path / "a.ctm").write_text("voice01-calm-1 1 0 0.4 $a\nvoice01-calm-1 1 0.4 0.3 <fp>\n")
    arguments = "--feats", "feats/mfcc/feats.scp", "--post", "exp/label/fold1/dnn/post.scp", "--ctm", tmp_path / "a.ctm"
    run("plot_utterance.py", *arguments, "voice01-calm-1", tmp_path / "a.svg", cwd=finished.work)
    assert all(f">{text}<" in (tmp_path / "a.svg").read_text() for text in ("weary", "$a", "&lt;fp&gt;", "threshold"))


def test_the_tools_read_a_moved_experiments_own_archives(finished, tmp_path):
    (ark,) = finished.copy(tmp_path / "moved").work.glob("feats/compare/*.ark")
    ark.write_bytes(b"")
    assert f"{ark}: truncated" in run("ark_list.py", ark.with_suffix(".scp"), ok=False)
