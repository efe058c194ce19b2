"""Reading a corpus from a table."""

import contextlib
import csv
import json
import unicodedata

import numpy as np
import openpyxl
import pytest
import soundfile

from helpers import mutations, touch
from paraling.corpus.entries import ImportOptions, tables_of
from paraling.corpus.from_table import read_table_corpus
from paraling.errors import UserError
from paraling.settings import options_of

CLEAN = "path,speaker,label,split,start,end\nclips/é 1.wav,007,NA,train,0.5,1.25\nclips/b.wav,7,None,test,0,2\n"
EXPECTED = {
    "utt2spk": {"007-é_1-00000500-00001250": "007", "7-b-00000000-00002000": "7"},
    "utt2label": {"007-é_1-00000500-00001250": "NA", "7-b-00000000-00002000": "None"},
    "utt2split": {"007-é_1-00000500-00001250": "train", "7-b-00000000-00002000": "test"},
    "segments": {"007-é_1-00000500-00001250": "é_1 0.5 1.25", "7-b-00000000-00002000": "b 0.0 2.0"},
}


def imported(path, **values):
    """The tables, the problems, and the account as one text."""
    description = read_table_corpus(path, options_of(ImportOptions, **values), ("label",))
    description.mend_spellings()
    tables, faults = tables_of(description.entries)
    return tables, description.problems + faults, "\n".join(description.account)


@pytest.fixture
def read(tmp_path):
    touch(tmp_path, "clips/é 1.wav", "clips/b.wav")

    def read(content, name="labels.csv", **values):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        tables, problems, _ = imported(tmp_path / name, **values)
        return {name: tables.get(name) for name in EXPECTED}, problems

    return read


@pytest.fixture
def study(tmp_path):
    """Imports columns. a.wav, b.wav and the stereo call.wav last 4 s."""
    for name, channels in ("a", 1), ("b", 1), ("call", 2):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros((32000, channels)), 8000)

    def study(columns, **values):
        columns = {"path": ["a.wav", "b.wav"], "speaker": "st", "label": "xy"} | columns
        rows = zip(*([name, *cells] for name, cells in columns.items() if cells), strict=True)
        (tmp_path / "study.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        tables, problems, study.account = imported(tmp_path / "study.tsv", **values)
        if problems:
            raise UserError(problems[0].what)
        return {name: list(table.values()) for name, table in tables.items()}

    return study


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
        (CLEAN.replace("NA", '"NA').replace("None", 'None"'), "line 2: a quotation mark"),
        ("clips/b.wav,1,a,train,0,1\n" + CLEAN, "line 1: a row of the corpus seems to be above"),
        ('{"path": "a"}\n{"path": ', "line 2: not JSON"),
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


def test_any_table_ends_in_a_result_or_a_clear_error(read, rng):
    for content in (
        *mutations(CLEAN, rng),
        *mutations('{"path": "clips/b.wav", "speaker": [1], "label": {"a": null}}', rng, 100),
        *(rng.bytes(size) for size in range(40)),
    ):
        for name in "labels.csv", "labels.xlsx", "labels.jsonl":
            with contextlib.suppress(UserError):
                tables, problems = read(content, name)
                assert problems or all(key.split() == [key] for key in tables["utt2label"])


def test_files_with_one_name_get_different_ids(read, tmp_path):
    touch(tmp_path, "x/1.wav", "y/1.wav", "y/1.flac")
    tables, problems = read("path,speaker,label\nx/1.wav,s,a\ny/1.wav,s,b\ny/1.flac,s,c")
    assert not problems and sorted(tables["utt2label"].values()) == ["a", "b", "c"]


def test_only_a_test_row_may_lack_its_speaker(read):
    tables, problems = read("path,speaker,label,split\nclips/b.wav,,?,test\nclips/é 1.wav,?,a,train")
    assert list(tables["utt2spk"].values()) == ["unknown-test-speakers"]
    assert [problem[:2] for problem in problems] == [("labels.csv, line 3", "its speaker is empty")]


def clock(seconds):
    return f"{int(seconds // 3600):02}:{int(seconds // 60):02}:{seconds % 60:06.3f}"


# The names of a start and of an end or duration, and how each is written.
TIMES = [
    ("start", "end", str), ("Begin Time", "End Time", clock), ("tmin", "tmax", lambda time: f"{time:e}"),
    ("onset", "offset", lambda time: f"{time} s"), ("offset", "duration", str), ("offset", "end", str),
    ("start_ms", "dur_ms", lambda time: round(1000 * time)), ("from", "to", lambda time: f"PT{time}S"),
    ("startSample", "stopSample", lambda time: round(8000 * time)), ("START", "Length (s)", lambda t: clock(t)[3:]),
    ("start", "end", lambda time: f"0 days {clock(time)}000"),
    ("seg_start", "seg_end", lambda t: str(t).replace(".", ",")),
]  # fmt: skip
NAMES = {
    "path": ["path", "File", "audio_filepath", "FileName", "WAV_PATH", "recording"],
    "speaker": ["speaker", "Speaker ID", "client_id", "ActorID", "participant"],
    "label": ["label", "CLASS", "labels"],
    "split": ["split", "Split_Set", "partition", "usage"],
    "text": ["text", "Transcript", "sentence"],
}
SAID = ['"Come in," I said.', '"It opens here.', 'It closes here."', 'A 5" disk; or | so', "Plain, and so on."]


def write_dialect(path, rows, rng):
    dialect = rng.choice([",", ";", "\t", "|", "bare", "jsonl", "json", "xlsx"])
    path = path.with_suffix({"jsonl": ".jsonl", "json": ".json", "xlsx": ".xlsx"}.get(dialect, ".txt"))
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if dialect == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif dialect.startswith("json"):
        path.write_text("\n".join(map(json.dumps, records)) if dialect == "jsonl" else json.dumps(records, indent=1))
    elif dialect == "bare":
        path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    else:
        with path.open("w", newline="", encoding=rng.choice(["utf-8", "utf-8-sig"])) as file:
            csv.writer(file, delimiter=dialect, quoting=int(rng.integers(2))).writerows(rows)
    return path


def test_any_dialect_column_spelling_and_time_format_gives_the_same_tables(study, tmp_path, rng):
    for _ in range(300):
        starts, texts = rng.integers(0, 2000, 12) / 1000, rng.choice(SAID, 12).tolist()
        spans = [(start, round(start + rng.integers(200, 2000) / 1000, 3)) for start in starts.tolist()]
        first, second, spell = TIMES[rng.integers(len(TIMES))]
        is_duration = second.lower().startswith(("dur", "len"))
        cells = {
            "path": [rng.choice(["a.wav", "A.WAV", "./a.wav", "a", ".\\a.wav"]).item() for _ in range(12)],
            "speaker": [
                rng.choice([f"{row // 4}", f"{row // 4}.0"]).item() if row % 4 else row // 4 for row in range(12)
            ],
            "label": [["low", "high"][row % 2] if row < 9 else ["Low", "HIGH"][row % 2] for row in range(12)],
            "split": np.repeat(["Train", "Development", "test"], 4).tolist(),
            "text": texts,
        }
        columns = {rng.choice(NAMES[role]).item(): values for role, values in cells.items()}
        columns[first] = [spell(start) for start, _ in spans]
        columns[second] = [spell(round(end - start * is_duration, 3)) for start, end in spans]
        columns["Site Name"] = ["north", "south", ""] * 4
        order = rng.permutation(list(columns)).tolist()
        rows = [order, *(list(row) for row in zip(*map(columns.get, order), strict=True))]
        tables, problems, _ = imported(write_dialect(tmp_path / "labels", rows, rng))
        del tables["utt2origin"]
        assert not problems
        assert {name: list(table.values()) for name, table in tables.items()} == {
            "wav.scp": [str(tmp_path / "a.wav")],
            "segments": [f"a {start} {end}" for start, end in spans],
            "utt2spk": list("000011112222"),
            "utt2label": ["low", "high"] * 6,
            "utt2split": np.repeat(["train", "dev", "test"], 4).tolist(),
            "text": texts,
            "utt2site_name": ["north", "south", "?"] * 4,
        }


@pytest.mark.parametrize("separator", ",;\t|")
def test_no_stray_quotation_mark_loses_a_row_without_a_message(tmp_path, rng, separator):
    touch(tmp_path, *(f"{row}.wav" for row in range(8)))
    for _ in range(400):
        rows = [[f"{row}.wav", "s", "a few words", "x", "note"] for row in range(8)]
        for row, column in rng.integers([8, 5], size=(rng.integers(1, 5), 2)):
            rows[row][column] = rng.choice(['"{}', '{}"', '"{}"', '{} "a" b', '"{}" a']).format(rows[row][column])
        lines = map(separator.join, [["path", "speaker", "text", "label", "note"], *rows])
        (tmp_path / "a.txt").write_text("\n".join(lines))
        with contextlib.suppress(UserError):
            tables, problems, _ = imported(tmp_path / "a.txt")
            assert len(tables["utt2origin"]) + len(problems) == 8


@pytest.mark.parametrize("separator", ",;\t")
def test_a_quoted_cell_of_several_lines_is_one_cell(tmp_path, separator):
    touch(tmp_path, "a.wav", "b.wav")
    text = 'path~speaker~label~text\na.wav~s~x~"Well, yes,\nhe said ""no"", twice, and left."\nb.wav~t~y~Fine.'
    (tmp_path / "a.txt").write_text(text.replace("~", separator))
    assert list(imported(tmp_path / "a.txt")[0]["text"].values()) == [
        'Well, yes, he said "no", twice, and left.',
        "Fine.",
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"start": [0.5, 1]}, "`start` is half a pair"),
        ({"offset": [0.5, 1]}, "`offset` is half a pair"),
        ({"End Time": [0.5, 1]}, "`End Time` is half a pair"),
        ({"start_frame": [10, 20], "end_frame": [90, 80]}, "frames of an unknown length"),
        ({"vowel_onset": [0.5, 1.25]}, "`vowel_onset` may be times"),
        ({"von": [0.5, 1], "bis": [3.5, 3]}, "`von` and `bis` may be a start and an end"),
        ({"path": ["a.wav"] * 2, "t_a": [0, 2], "site": "nn", "t_b": [2, 4]}, "`t_a` and `t_b` may be a start"),
        ({"is_test": [0, 1]}, "`is_test` may be the corpus's own split"),
        ({"official split": "AB"}, "may be the corpus's own split"),
        ({"use": ["train", "test"], "phase": ["test", "train"]}, "use, phase could be `split`"),
        ({"vowel_i": ["b.wav", "call.wav"]}, "`vowel_i` may be more audio"),
        ({"path": ["call.wav"] * 2, "leg": "AB"}, "`leg` may be the channel"),
        ({"path": ["call.wav"] * 2, "channel": [1, 1]}, "from 0 or from 1"),
        ({"path": ["call.wav"] * 2, "channel": [2, 2]}, "from 0 or from 1"),
    ],
)
def test_a_column_that_seems_to_matter_stops_the_run_until_it_is_set_aside(study, columns, message):
    with pytest.raises(UserError, match=message):
        study(columns)
    others = [name.lower().replace(" ", "_") for name in columns if name != "path"]
    tables = study(columns, other_columns=" ".join(others))
    assert tables.keys() == {"wav.scp", "utt2origin", "utt2spk", "utt2label", *(f"utt2{name}" for name in others)}


@pytest.mark.parametrize(
    "columns",
    [
        {"onset": ["bulbar", "spinal"], "duration": [3, 12], "age_at_onset": [54.5, 61]},
        {"start": ["2024-01-02", "2024-03-04"], "covid_test": [0, 1], "vocal_fold": ["left", "right"]},
        {"jitter": [0.4, 0.6], "shimmer": [3.1, 6.5], "take": [1, 2], "rating": [3, 4]},
        {"channel": ["phone", "studio"], "sentence": [1, 2], "group": ["training", "control"]},
        {"channel": "AB", "utt_id": ["a", "b"], "source": ["gone/x.wav", "gone/y.wav"]},
        {"StartTime": ["00:16:16,059", "00:20:00,000"], "EndTime": ["00:16:20,060", "00:20:04,000"]},
    ],
)
def test_a_column_that_only_sounds_as_if_it_matters_is_kept_and_named(study, columns):
    tables = study(columns)
    assert "segments" not in tables and "utt2split" not in tables and "utt2audio_channel" not in tables
    for name, cells in columns.items():
        assert tables[f"utt2{name.lower()}"] == list(map(str, cells))
    assert f"not used: {', '.join(columns)}" in study.account


def test_other_columns_never_become_tables_that_mean_something(study):
    tables = study({"task": "ab", "dur": "12", "emotion": "pq", "%": "12", "notes": ["", ""]}, label_column="emotion")
    assert tables["utt2label"] == ["p", "q"] and tables["utt2label_column"] == ["x", "y"]
    assert {"utt2task_column", "utt2dur_column", "utt2column_7"} < tables.keys() and "empty: notes" in study.account


def test_half_a_pair_of_times_passes_if_asked_or_harmless(study):
    assert study({"start": [0.5, 1]}, end_column="")["segments"] == ["a 0.5 -1.0", "b 1.0 -1.0"]
    assert study({"end": [2, 3], "duration": [0.5, 1]})["segments"] == ["a 1.5 2.0", "b 2.0 3.0"]
    assert "segments" not in study({"start": ["0 days 00:00:00"] * 2, "end": ["NaT", ""]})
    assert "segments" not in study({"offset": [0, 0.0]})
    with pytest.raises(UserError, match="its start is 'n/a'"):
        study({"start": ["n/a", 1], "end": [2, 3]})


@pytest.mark.parametrize("cells", ["01", "12", "AB", "LR", ["left", "Right"], ["ch1", "ch2"], ["0.0", "1.0"]])
def test_a_row_names_its_channel(study, cells):
    assert study({"path": ["call.wav"] * 2, "Channel": cells})["utt2audio_channel"] == ["0", "1"]


def test_a_channel_is_counted_as_told_and_must_exist(study):
    assert study({"path": ["call.wav", "a.wav"], "ch": "11"}, first_channel=0)["utt2audio_channel"] == ["1", "all"]
    with pytest.raises(UserError, match="'C' is none of its file's 2 channels"):
        study({"path": ["call.wav"] * 2, "channel": "AC"})


def test_splits_and_folds_are_found_wherever_they_are(study, tmp_path):
    tables = study({"Split_Set": ["train-clean-100", "Test1"]})
    assert tables["utt2split"] == ["train", "test"] and tables["utt2split_set"] == ["train-clean-100", "Test1"]
    assert study({"cv_fold": ["fold2", "fold10"]})["utt2fold"] == ["fold2", "fold10"]
    touch(tmp_path, "x/train/1.wav", "x/devel/2.wav", "x/train_1.wav", "x/devel_1.wav", "x/other/3.wav")
    for paths in ["x/train/1.wav", "x/devel/2.wav"], ["x/train_1.wav", "x/devel_1.wav"]:
        assert study({"path": paths})["utt2split"] == ["train", "dev"]
        assert "utt2split" not in study({"path": paths}, split_column="")
    assert "utt2split" not in study({"path": ["x/train/1.wav", "x/devel/2.wav"], "label": ["train", "devel"]})
    with pytest.raises(UserError, match="its split is empty"):
        study({"path": ["x/train/1.wav", "x/devel/2.wav", "x/other/3.wav"], "speaker": "stu", "label": "xyx"})


def test_a_folder_with_a_table_for_each_split(study, tmp_path):
    (tmp_path / "train.csv").write_text("path,speaker,label\na.wav,s,x\n")
    (tmp_path / "test.jsonl").write_text('{"Speaker": "t", "path": "b.wav"}\n')
    tables, problems, _ = imported(tmp_path)
    assert not problems and tables["utt2split"] == {"s-a": "train", "t-b": "test"} and tables["utt2label"]["t-b"] == "?"
    assert "Left out: test.jsonl" in imported(tmp_path / "train.csv")[2]


def test_a_path_without_its_suffix_needs_one_file_that_fits(study, tmp_path):
    touch(tmp_path, "a.txt", "take.2.flac")
    assert study({"path": ["a", "take.2"]})["wav.scp"] == [str(tmp_path / "a.wav"), str(tmp_path / "take.2.flac")]
    assert "no row names them: b.wav, call.wav" in study.account
    touch(tmp_path, "a.mp3")
    with pytest.raises(UserError, match=r"'a' could be a.mp3, a.wav"):
        study({"path": ["a", "b"]})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["path", "speaker", "label"], ["b", "t", "y"]], "'More' lists audio too"),
        ([["b.wav", "t", "y"], ["call.wav", "u", "y"]], "'More' lists audio too"),
        ([["speaker", "use"], *([name, split] for name in "stu" for split in ("train", "test"))], "hold a split"),
        ([["speaker", "age"], ["s", 40]], None),
        ([["path", "the file, such as a.wav"], ["speaker", "who speaks"], ["label", "the class"]], None),
    ],
)
def test_another_sheet_is_named_and_stops_the_run_if_it_matters_and_is_not_hidden(study, tmp_path, rows, message):
    book = openpyxl.Workbook()
    for row in ["path", "speaker", "label", "text"], ["a.wav", "s", "x", "hello"]:
        book.active.append(row)
    other = book.create_sheet("More")
    for row in rows:
        other.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(UserError, match=message) if message else contextlib.nullcontext():
        assert "other sheets of a.xlsx: More" in imported(path)[2]
    other.sheet_state = "hidden"
    book.save(path)
    tables, _, account = imported(path)
    assert list(tables["utt2label"]) == ["s-a"] and "hidden sheets of a.xlsx: More" in account
