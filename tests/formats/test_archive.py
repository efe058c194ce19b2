import contextlib
import io

import kaldi_native_io as kaldi
import kaldiio
import numpy as np
import pytest

from paraling.errors import UserError
from paraling.formats.archive import Archive, read_ark, write_archive


def test_kaldi_reads_what_we_write(tmp_path, rng):
    matrices = {"b": rng.normal(size=(3, 2)), "ä": rng.normal(size=(1, 5))}
    write_archive(tmp_path / "feats.scp", matrices.items())
    for specifier in f"scp:{tmp_path}/feats.scp", f"ark:{tmp_path}/feats.ark":
        read = {key: value.copy() for key, value in kaldi.SequentialFloatMatrixReader(specifier)}
        assert read.keys() == matrices.keys()
        assert all(np.array_equal(read[key], matrices[key].astype(np.float32)) for key in read)


@pytest.mark.parametrize("form", ["ark,scp", "ark,t,scp"])
@pytest.mark.parametrize(
    ("writer", "value"),
    [
        (kaldi.FloatVectorWriter, [1, 0.5, -2]),
        (kaldi.FloatMatrixWriter, [[1, 2.5]]),
        (kaldi.FloatMatrixWriter, [[1], [2]]),
    ],
)
def test_we_read_what_kaldi_writes(tmp_path, form, writer, value):
    with writer(f"{form}:{tmp_path}/a.ark,{tmp_path}/a.scp") as out:
        for key in "xy":
            out.write(key, np.array(value, dtype=np.float32))
    assert Archive(tmp_path / "a.scp")["y"].tolist() == value
    assert [(key, array.tolist()) for key, array in read_ark(io.BytesIO((tmp_path / "a.ark").read_bytes()), "a")] == [
        ("x", value),
        ("y", value),
    ]


def test_every_truncation_is_reported(tmp_path):
    write_archive(tmp_path / "a.scp", [("key", np.arange(4.0))])
    whole = (tmp_path / "a.ark").read_bytes()
    for length in range(1, len(whole)):
        with pytest.raises(UserError, match="truncated"):
            list(read_ark(io.BytesIO(whole[:length]), "a"))


def test_pickles_and_commands_are_refused(tmp_path):
    kaldiio.save_ark(str(tmp_path / "a.ark"), {"x": [1]}, scp=str(tmp_path / "a.scp"), write_function="pickle")
    with pytest.raises(UserError, match="pickle"):
        Archive(tmp_path / "a.scp")["x"]
    (tmp_path / "b.scp").write_text(f"x touch {tmp_path}/ran |\n")
    with pytest.raises(UserError, match="offset"):
        Archive(tmp_path / "b.scp")["x"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("entries", [[("a b", [1.0])], [("a", [1.0]), ("a", [2.0])], [("a", [np.nan])]])
def test_entries_that_would_corrupt_an_archive_are_refused(tmp_path, entries):
    with pytest.raises(UserError):
        write_archive(tmp_path / "a.scp", [(key, np.array(value)) for key, value in entries])


def test_damage_gives_a_result_or_a_clear_error(rng):
    file = io.BytesIO()
    kaldiio.save_ark(file, {"a": np.ones((3, 2), "f"), "b": np.ones(3)})
    kaldiio.save_ark(file, {"c": rng.random((9, 2))}, compression_method=2)
    kaldiio.save_ark(file, {"d": np.ones((2, 2))}, text=True)
    assert len(list(read_ark(io.BytesIO(file.getvalue()), "a"))) == 4
    for _ in range(1500):
        damaged = np.frombuffer(file.getvalue(), np.uint8).copy()
        damaged[rng.integers(len(damaged), size=2)] = rng.integers(256, size=2)
        with contextlib.suppress(UserError):
            assert all(array.dtype == np.float32 for _, array in read_ark(io.BytesIO(damaged.tobytes()), "a"))


@pytest.mark.parametrize("ranges", ["[1:2]", "[:,0:1]", "[2:6,2:2]", "[:]"])
def test_an_scps_ranges_are_kaldis(tmp_path, ranges):
    write_archive(scp := tmp_path / "a.scp", [("key", np.arange(15.0).reshape(5, 3))])
    scp.write_text((line := scp.read_text().strip()) + ranges + "\n")
    with kaldi.RandomAccessFloatMatrixReader(f"scp:{scp}") as reader:
        assert np.array_equal(Archive(scp)["key"], reader["key"])
    scp.write_text(line + "[0:9]\n")
    with pytest.raises(UserError, match="no range"):
        Archive(scp)["key"]
