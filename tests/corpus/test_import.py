"""Reading a corpus from a table, a folder or Kaldi directories."""

import contextlib
import unicodedata

import openpyxl
import pytest

from helpers import options
from paraling.corpus.entries import ImportOptions, tables_of
from paraling.corpus.from_folder import read_folder_corpus
from paraling.corpus.from_kaldi import read_kaldi_corpus
from paraling.corpus.from_table import read_table_corpus
from paraling.errors import UserError

CLEAN = "path,speaker,label,split,start,end\nclips/é 1.wav,007,NA,train,0.5,1.25\nclips/b.wav,7,None,test,0,2\n"
EXPECTED = {
    "utt2spk": {"007-é_1-00000500-00001250": "007", "7-b-00000000-00002000": "7"},
    "utt2label": {"007-é_1-00000500-00001250": "NA", "7-b-00000000-00002000": "None"},
    "utt2split": {"007-é_1-00000500-00001250": "train", "7-b-00000000-00002000": "test"},
    "segments": {"007-é_1-00000500-00001250": "é_1 0.5 1.25", "7-b-00000000-00002000": "b 0.0 2.0"},
}


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.fixture
def read(tmp_path):
    touch(tmp_path, "clips/é 1.wav", "clips/b.wav")

    def read(content, name="labels.csv", **values):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        entries, problems = read_table_corpus(tmp_path / name, options(ImportOptions, **values), ("label",))
        tables, faults = tables_of(entries)
        return {name: tables.get(name) for name in EXPECTED}, problems + faults

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25"),
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
        CLEAN.replace("\n", "\r").replace(",", " , "),
        CLEAN.upper().replace("NONE", "None").replace("TEST", "Eval").replace("PATH", "File name"),
        "My corpus, with labels\n\n" + CLEAN.replace("\n", ",,\n,,,,,\n\n"),
        unicodedata.normalize("NFD", CLEAN).replace("007", ' "007" ').replace("1.25", "0:00:01.25"),
    ],
)
def test_a_table_as_people_save_it(read, text):
    assert read(text) == (EXPECTED, [])


def test_a_spreadsheet_with_a_title_and_a_sheet_of_notes(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read the other sheet"])
    sheet = book.create_sheet()
    for row in ["Corpus"], [], ["Path", "Speaker", "Label", "Split", "Start", "End"]:
        sheet.append(row)
    sheet.append(["clips/é 1.wav", "007", "NA", "train", 0.5, 1.25])
    sheet.append(["clips/b.wav", 7, "None", "test", 0, 2.0])
    book.save(tmp_path / "a.xlsx")
    assert read(None, "a.xlsx") == (EXPECTED, [])
    sheet.merge_cells("C4:C5")
    book.save(tmp_path / "a.xlsx")
    assert list(read(None, "a.xlsx")[0]["utt2label"].values()) == ["NA", "NA"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 2: not UTF-8"),
        (CLEAN.replace("label", "emotion"), "no column `label`.*--label-column"),
        (CLEAN.replace("split", "Label"), "any of the columns"),
        (CLEAN.replace("0.5", "0,5"), "line 2: more cells"),
        (CLEAN.replace("NA", '"NA'), "line 2: a quotation mark"),
        (CLEAN.partition("\n")[2], "no header"),
        ("path,speaker,label\n" + "a,b,c\n" * 200_001, "more than 200,000 rows"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_ambiguous_table_names_the_cause(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_all_bad_rows_are_reported_with_their_lines(read, tmp_path):
    touch(tmp_path, "x.wav|")
    rows = ["gone.wav,1,a,train,,", "clips/b.wav,,a,train,,", "clips/b.wav,1,a,trian,,", "clips/b.wav,1,a,dev,2,1"]
    rows += ["clips/b.wav,1,a,dev,1:30,", "x.wav|,1,a,dev,,", "clips/b.wav,7,other,test,0,2"]
    tables, problems = read(CLEAN + "\n".join(rows))
    assert tables == EXPECTED
    assert {problem.where for problem in problems} == {f"labels.csv, line {line}" for line in range(4, 11)}
    assert [problem.where for problem in problems if not problem.droppable] == ["labels.csv, line 10"]


def mutations(text, rng, count=400):
    pieces = [*',;\t"\n\r\\/ |.-:', "\x00", "\ufeff", "..", "nan", "1e99", "-1", "\U0001f600", "path", "x" * 300, ""]
    for _ in range(count):
        changed = text
        for at in rng.integers(len(text), size=rng.integers(1, 5)):
            changed = changed[:at] + pieces[rng.integers(len(pieces))] + changed[at + rng.integers(3) :]
        yield changed


def test_any_table_ends_in_a_result_or_a_clear_error(read, rng):
    for content in *mutations(CLEAN, rng), *(rng.bytes(size) for size in range(40)):
        for name in "labels.csv", "labels.xlsx":
            with contextlib.suppress(UserError):
                tables, problems = read(content, name)
                assert problems or all(key.split() == [key] for key in tables["utt2label"])


def test_any_kaldi_directory_ends_in_a_result_or_a_clear_error(tmp_path, rng):
    files = {"wav.scp": "r a.wav\nq cat b.wav |\n", "segments": "u r 0 1.5\nv q 1 -1\n", "utt2spk": "u s\nv s\n"}
    files["utt2label"] = "u x\nv y\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for name, text in files.items():
        for changed in *mutations(text, rng, 150), text:
            (tmp_path / name).write_text(changed)
            with contextlib.suppress(UserError):
                tables, _ = read_kaldi_corpus(tmp_path, "", ("label",))
                assert tables["utt2label"].keys() == tables["segments"].keys()


def kaldi_splits(folder, name, lacking):
    for split in "train", "dev", "test":
        (folder / split).mkdir()
        values = {"wav.scp": "a.wav", "utt2label": "x", "utt2spk": f"{split}-speaker", name: f"{split}-value"}
        for table, value in values.items():
            if (table, split) != (name, lacking):
                (folder / split / table).write_text(f"{split}1 {value}\n")
    return folder


@pytest.mark.parametrize("name", ["utt2spk", "utt2task", "utt2recording", "text"])
def test_a_table_that_matters_and_that_one_split_lacks_is_refused(tmp_path, name):
    with pytest.raises(UserError, match=f"dev: no {name}"):
        read_kaldi_corpus(kaldi_splits(tmp_path, name, "dev"), "", ("label",), reads_text=True)


@pytest.mark.parametrize("name", ["text", "utt2num_frames"])
def test_an_unused_table_that_one_split_lacks_is_named(tmp_path, name):
    tables, left_out = read_kaldi_corpus(kaldi_splits(tmp_path, name, "test"), "", ("label",))
    assert left_out == [name] and name not in tables


def test_a_test_directory_without_speakers_keeps_those_of_the_others(tmp_path):
    tables, _ = read_kaldi_corpus(kaldi_splits(tmp_path, "utt2spk", "test"), "", ("label",))
    assert tables["utt2spk"] == {"train1": "train-value", "dev1": "dev-value", "test1": "unknown-test-speakers"}


def test_folders_by_class_and_by_pattern(tmp_path, rng):
    touch(tmp_path, "Train/sad/s1_a_b.WAV", "test/very glad/s2_1.flac", "test/very glad/._s2_1.flac", "notes.txt")
    entries, problems = read_folder_corpus(tmp_path, "", ("label",))
    assert not problems
    assert [(entry.labels, entry.fields) for entry in entries] == [
        ({"label": "sad"}, {"split": "Train"}),
        ({"label": "very glad"}, {"split": "test"}),
    ]
    for pattern in "{label}/{speaker}_*", r"(?P<label>[^/]+)/(?P<speaker>s\d)_":
        entries, _ = read_folder_corpus(tmp_path, pattern, ("label",))
        assert tables_of(entries)[0]["utt2spk"] == {"s1-s1_a_b": "s1", "s2-s2_1": "s2"}
    assert [each.where for each in read_folder_corpus(tmp_path, "{label}/*.flac", ("label",))[1]] == [
        "Train/sad/s1_a_b.WAV"
    ]
    for pattern in mutations("{split}/**/{label}/{speaker}_*", rng):
        with contextlib.suppress(UserError):
            assert sum(map(len, read_folder_corpus(tmp_path, pattern, ("label",)))) == 2


def test_files_with_one_name_get_different_ids(read, tmp_path):
    touch(tmp_path, "x/1.wav", "y/1.wav", "y/1.flac")
    tables, problems = read("path,speaker,label\nx/1.wav,s,a\ny/1.wav,s,b\ny/1.flac,s,c")
    assert not problems and sorted(tables["utt2label"].values()) == ["a", "b", "c"]


def test_only_a_test_row_may_lack_its_speaker(read):
    tables, problems = read("path,speaker,label,split\nclips/b.wav,,?,test\nclips/é 1.wav,?,a,train")
    assert list(tables["utt2spk"].values()) == ["unknown-test-speakers"]
    assert [problem[:2] for problem in problems] == [("labels.csv, line 3", "its speaker is empty")]
